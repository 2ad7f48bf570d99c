package dev.tenon.engine.timeline;

import java.util.List;

/** Pipeline files over the sources a, b and c and the table t. A file declares the feeds that its query selects from. */
final class Queries {
    static final String WITHIN_TEN = "b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND";
    static final String LEFT_JOIN = "SELECT a.id AS x, b.id AS y FROM a LEFT JOIN b ON " + WITHIN_TEN;
    static final String LOOKUP = "SELECT a.id AS x, t.id AS y FROM a LEFT JOIN t ON t.k = a.k";
    static final String TEMPORAL =
            "SELECT a.id AS x, t.id AS y FROM a LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k";

    private Queries() {}

    /** @param lines further lines at the top level; sources have a watermark of 0 */
    static String file(String query, String... lines) {
        String columns = "columns: {id: string, k: long, v: string, ts: timestamp}";
        StringBuilder file = new StringBuilder("sources:\n");
        for (String source : List.of("a", "b", "c")) {
            if (query.contains(source + ".k")) {
                file.append("  %s: {%s, time: ts, watermark: 0s}\n".formatted(source, columns));
            }
        }
        if (query.contains("JOIN t")) {
            file.append("tables:\n  t: {%s, key: [k]}\n".formatted(columns));
        }
        return file + "query: |\n  " + query + "\n" + String.join("\n", lines) + "\n";
    }

    static String idleAfter(String duration, String file) {
        return file.replace("watermark: 0s", "watermark: 0s, idle: " + duration);
    }
}
