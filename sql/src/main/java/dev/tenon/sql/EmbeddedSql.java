package dev.tenon.sql;

import dev.tenon.sql.query.QueryError;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans SQL that is embedded in a pipeline file, and reports its errors at the file's own line and column. */
final class EmbeddedSql {
    private EmbeddedSql() {}

    /** Runs a planner on a value's SQL. An error that is caused by a feed is reported at the feed's declaration. */
    static <T> T plan(Value value, Map<String, Value> feeds, Function<String, T> planner) {
        return plan(value, Map.of(), feeds, planner);
    }

    /** Like {@link #plan(Value, Map, Function)}, for SQL that reads views. An error in a view is reported in its text. */
    static <T> T plan(Value value, Map<String, Value> views, Map<String, Value> feeds, Function<String, T> planner) {
        try {
            return planner.apply(value.text());
        } catch (QueryError error) {
            Value text = error.view() == null ? value : views.getOrDefault(error.view(), value);
            List<Substitution> all = Stream.concat(Stream.of(value), views.values().stream())
                    .map(Substitution::of)
                    .toList();
            throw inFile(text, all, error.feed() == null ? null : feeds.get(error.feed()), error);
        }
    }

    /** Hides the variables of every text, since an error in one can quote an expression of another. */
    private static String conceal(String message, List<Substitution> texts) {
        String concealed = message;
        for (Substitution text : texts) {
            concealed = text.conceal(concealed);
        }
        return concealed;
    }

    private static PipelineError inFile(Value value, List<Substitution> all, @Nullable Value feed, QueryError error) {
        Substitution sql = Substitution.of(value);
        ErrorCode code = codeOf(error.code());
        String cause = conceal(error.cause(), all);
        List<String> fixes =
                error.fixes().stream().map(fix -> conceal(fix, all)).toList();
        if (feed != null) {
            return feed.errorAtKey(code, cause, fixes.toArray(String[]::new));
        }
        int index = sql.fileIndex(error.offset());
        Location location = value.document().locate(index);
        List<String> excerpt = value.document()
                .excerpt(index, sql.fileIndex(0), sql.fileIndex(sql.text().length()));
        // The planner might quote part of a variable's value, so its message is withheld for an error inside one.
        return sql.variableAt(error.offset())
                .map(variable -> new PipelineError(
                        code,
                        location,
                        "the value of %s is not valid at this place in the SQL".formatted(variable),
                        excerpt,
                        List.of("it may be a secret, so it is not shown; write it in place of ${%s} to see why"
                                .formatted(variable))))
                .orElseGet(() -> new PipelineError(code, location, cause, excerpt, fixes));
    }

    private static ErrorCode codeOf(QueryError.Code code) {
        return switch (code) {
            case SYNTAX, UNKNOWN_NAME, AMBIGUOUS_NAME, WRONG_TYPE, NO_KEY, EMPTY_BOUND, TOO_LARGE -> ErrorCode.BAD_SQL;
            case UNSUPPORTED -> ErrorCode.UNSUPPORTED;
            case UNBOUNDED_STATE -> ErrorCode.UNBOUNDED_STATE;
            case MISSING_DECLARATION -> ErrorCode.MISSING_KEY;
        };
    }
}
