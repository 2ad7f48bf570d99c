package dev.tenon.engine.timeline;

import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Writes pipelines with windows, in a shorthand that keeps each test's query short. */
final class WindowQueries {
    /** A window's bounds, as seconds from {@link Event#MIDNIGHT}. */
    static final String BOUNDS = "secs(window_start) AS since, secs(window_end) AS until";

    static final String BY_WINDOW = " GROUP BY window_start, window_end";

    private WindowQueries() {}

    /** Returns a table function over a's rows, such as {@code over("HOP", 5, 6)}. */
    static String over(String function, long... seconds) {
        return over(function, "a", "ts", seconds);
    }

    static String over(String function, String table, String time, long... seconds) {
        return LongStream.of(seconds)
                .mapToObj(each -> "INTERVAL '" + each + "' SECOND")
                .collect(Collectors.joining(
                        ", ", "TABLE(%s(TABLE %s, DESCRIPTOR(%s), ".formatted(function, table, time), "))"));
    }

    /** Declares the sources a and b and the table t. In the query, {@code secs(x)} is a time's seconds from midnight. */
    static String file(String query, int watermarkSeconds) {
        String columns = "columns: {id: string, k: long, v: string, ts: timestamp}";
        String source = "{%s, time: ts, watermark: %ds}".formatted(columns, watermarkSeconds);
        String sql = query.replaceAll("secs\\(([\\w.]+)\\)", "(UNIX_SECONDS($1) - " + Event.MIDNIGHT / 1_000_000 + ")");
        return "sources:\n  a: %s\n  b: %<s\n".formatted(source)
                + (query.contains("JOIN t ") ? "tables:\n  t: {%s, key: [k]}\n".formatted(columns) : "")
                + "query: |\n  " + sql + "\n";
    }
}
