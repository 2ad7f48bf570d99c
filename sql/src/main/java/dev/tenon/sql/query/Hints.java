package dev.tenon.sql.query;

import java.util.Locale;

/** Refuses hints. Tenon follows none, and some of Flink's change a query's results, so none may pass as a comment. */
final class Hints {
    private Hints() {}

    /** {@code hint} is the text after the plus sign. */
    static QueryError refusal(String hint, int offset) {
        String name = hint.strip().split("\\W", 2)[0].toUpperCase(Locale.ROOT);
        String instead = switch (name) {
            case "STATE_TTL" -> "set retention: at the top of the file";
            case "OPTIONS" -> "give the connector's settings under its from:";
            case "LOOKUP" -> "a lookup reads Tenon's own copy of the table, and waits for it by itself";
            case "REPARTITION", "REPARTITION_BY_RANGE", "COALESCE", "REBALANCE" -> "set shards: to divide the work";
            default -> "to keep it as a comment, take out only the +";
        };
        return Unsupported.of(offset, name.isEmpty() ? "a hint" : "the hint " + name, "remove it; " + instead);
    }
}
