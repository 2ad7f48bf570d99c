package dev.tenon.sql.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Reads what follows OVER, and the terms of an ORDER BY. */
final class OverParser {
    private static final String FORM = "OVER (PARTITION BY k ORDER BY ts ROWS BETWEEN 9 PRECEDING AND CURRENT ROW)";
    private static final Set<String> CLAUSES = Set.of("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS");

    private final Tokens tokens;
    private final ExpressionParser expressions;

    OverParser(Tokens tokens, ExpressionParser expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** Reads a window's name, or its definition in parentheses. */
    Over over() {
        int offset = tokens.peek().offset();
        if (!tokens.take("(")) {
            return new Over(
                    tokens.name("\"(\" or a window's name", "write " + FORM), List.of(), List.of(), null, offset);
        }
        Token base = tokens.peek().isName() && !CLAUSES.contains(tokens.peek().key()) ? tokens.next() : null;
        List<SqlNode> partitionBy = tokens.take("PARTITION", "BY") ? expressions.keys() : List.of();
        List<OrderByTerm> orderBy = orderBy();
        if (tokens.peek().is("GROUPS")) {
            throw Unsupported.of(tokens.peek().offset(), "a frame of GROUPS", "write ROWS or RANGE");
        }
        Over.Frame frame = tokens.peek().is("ROWS") || tokens.peek().is("RANGE") ? frame() : null;
        if (tokens.peek().is("EXCLUDE")) {
            throw Unsupported.of(
                    tokens.peek().offset(), "EXCLUDE in a frame", "remove it, and take the row's own value off");
        }
        tokens.expect(")", FORM);
        return new Over(base, partitionBy, orderBy, frame, offset);
    }

    /** Reads an ORDER BY, or returns an empty list if none comes next. */
    List<OrderByTerm> orderBy() {
        List<OrderByTerm> keys = new ArrayList<>();
        if (tokens.take("ORDER")) {
            tokens.expect("BY", "ORDER BY ts");
            do {
                SqlNode value = expressions.expression();
                boolean descending = !tokens.take("ASC") && tokens.take("DESC");
                boolean nullsFirst = tokens.take("NULLS", "FIRST") || (!tokens.take("NULLS", "LAST") && !descending);
                keys.add(new OrderByTerm(value, descending, nullsFirst));
            } while (tokens.take(","));
        }
        return keys;
    }

    private Over.Frame frame() {
        Token unit = tokens.next();
        boolean between = tokens.take("BETWEEN");
        Over.Bound start = bound();
        if (between) {
            tokens.expect("AND", FORM);
        }
        Over.Bound end = between ? bound() : new Over.Bound(Over.Kind.CURRENT_ROW, null);
        return new Over.Frame(unit.is("ROWS"), start, end, unit.offset());
    }

    private Over.Bound bound() {
        if (tokens.take("CURRENT", "ROW")) {
            return new Over.Bound(Over.Kind.CURRENT_ROW, null);
        }
        SqlNode amount = tokens.take("UNBOUNDED") ? null : expressions.sum();
        if (tokens.take("FOLLOWING")) {
            return new Over.Bound(amount == null ? Over.Kind.UNBOUNDED_FOLLOWING : Over.Kind.FOLLOWING, amount);
        }
        tokens.expect("PRECEDING", FORM);
        return new Over.Bound(amount == null ? Over.Kind.UNBOUNDED_PRECEDING : Over.Kind.PRECEDING, amount);
    }
}
