package dev.tenon.sql.query;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the texts of a pipeline's views and query. Each gets offsets of its own, so an error shows which it is in. */
final class SqlTexts {
    private record Text(@Nullable String view, int firstOffset) {}

    private final QueryLimits limits;
    private final List<Text> texts = new ArrayList<>();
    private int nextOffset;

    SqlTexts(QueryLimits limits) {
        this.limits = limits;
    }

    Query.View view(String name, String sql) {
        Token token = new Token(Token.Kind.QUOTED_NAME, name, "", name, nextOffset);
        return new Query.View(token, List.of(), parse(name, sql));
    }

    Query query(String sql) {
        return parse(null, sql);
    }

    private Query parse(@Nullable String view, String sql) {
        int first = nextOffset;
        texts.add(new Text(view, first));
        nextOffset += sql.length() + 1;
        return QueryParser.query(sql, first, limits);
    }

    /** Returns an error with its view, and with an offset into that view's own text. */
    QueryError located(QueryError error) {
        Text text = texts.stream()
                .filter(each -> each.firstOffset() <= error.offset())
                .reduce((earlier, later) -> later)
                .orElseThrow();
        return error.at(text.view(), error.offset() - text.firstOffset());
    }
}
