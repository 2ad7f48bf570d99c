package dev.tenon.sql.query;

import java.util.Set;

/** SQL that Tenon knows and does not run, each kind with what to do instead. */
final class Unsupported {
    private static final String AGGREGATE_LATER = "join here, and aggregate the results where they are sent";
    private static final Set<String> AGGREGATES = Set.of(
            "COUNT",
            "SUM",
            "AVG",
            "MEAN",
            "MIN",
            "MAX",
            "MIN_BY",
            "MAX_BY",
            "FIRST",
            "LAST",
            "FIRST_VALUE",
            "LAST_VALUE",
            "ANY_VALUE",
            "COUNT_IF",
            "COLLECT",
            "COLLECT_LIST",
            "COLLECT_SET",
            "ARRAY_AGG",
            "LISTAGG",
            "STRING_AGG",
            "STDDEV",
            "VARIANCE",
            "MEDIAN",
            "PERCENTILE",
            "APPROX_COUNT_DISTINCT",
            "BOOL_AND",
            "BOOL_OR");
    private static final Set<String> RANKS = Set.of("ROW_NUMBER", "RANK", "DENSE_RANK", "NTILE", "LAG", "LEAD");
    private static final Set<String> CLOCKS = Set.of(
            "NOW",
            "CURRENT_TIMESTAMP",
            "CURRENT_DATE",
            "CURRENT_TIME",
            "LOCALTIMESTAMP",
            "LOCALTIME",
            "CURDATE",
            "GETDATE",
            "SYSDATE",
            "CURRENT_ROW_TIMESTAMP",
            "PROCTIME");
    private static final Set<String> DICE = Set.of("RAND", "RANDN", "RANDOM", "RAND_INTEGER", "UUID");

    private Unsupported() {}

    static QueryError of(int offset, String what, String fix) {
        return new QueryError(QueryError.Code.UNSUPPORTED, offset, what + " is not supported", fix);
    }

    static QueryError subquery(int offset) {
        return of(
                offset,
                "a subquery",
                "write it as a join: LEFT SEMI JOIN for IN and EXISTS, LEFT ANTI JOIN for NOT EXISTS");
    }

    static QueryError over(int offset) {
        return of(offset, "a window function (OVER)", AGGREGATE_LATER);
    }

    /** Throws if the token starts a clause or a statement that is not supported. */
    static void checkClause(Token token) {
        QueryError error = switch (token.key()) {
            case "GROUP" -> of(token.offset(), "GROUP BY", AGGREGATE_LATER);
            case "HAVING", "QUALIFY", "PIVOT", "UNPIVOT", "MATCH_RECOGNIZE" ->
                of(token.offset(), token.key(), AGGREGATE_LATER);
            case "WINDOW" -> over(token.offset());
            case "ORDER", "SORT", "CLUSTER", "DISTRIBUTE" ->
                of(token.offset(), token.key() + " BY", "remove it, and sort the results where they are sent");
            case "LIMIT", "OFFSET", "FETCH", "TABLESAMPLE" ->
                of(token.offset(), token.key(), "remove it; to see only the first results, pipe them to head");
            case "UNION", "INTERSECT", "EXCEPT", "MINUS" ->
                of(token.offset(), token.key(), "give each SELECT a pipeline of its own");
            case "WITH" ->
                of(
                        token.offset(),
                        "WITH (a common table expression)",
                        "write one SELECT; name a derived value with expr: in its source's columns");
            case "CROSS" -> of(token.offset(), "CROSS JOIN", "write JOIN, with an equality in its ON");
            case "NATURAL" -> of(token.offset(), "NATURAL JOIN", "name the columns: JOIN ... USING (column)");
            case "ASOF" -> of(token.offset(), "ASOF JOIN", "declare a table, and join it FOR SYSTEM_TIME AS OF a time");
            case "LATERAL" -> of(token.offset(), "LATERAL", "join a source or a table by its name");
            case "INSERT", "CREATE", "UPDATE", "DELETE", "MERGE", "INTO" ->
                of(token.offset(), token.key(), "write only the SELECT; to: says where its results go");
            default -> null;
        };
        if (error != null) {
            throw error;
        }
    }

    static void checkFunction(String name, int offset) {
        if (AGGREGATES.contains(name)) {
            throw of(offset, "the aggregate " + name, AGGREGATE_LATER);
        }
        if (RANKS.contains(name)) {
            throw over(offset);
        }
        if (Set.of("HOP", "SESSION", "SESSION_WINDOW", "CUMULATE").contains(name)) {
            throw of(offset, "a " + name + " window", "use TUMBLE, or bound the two times with BETWEEN");
        }
    }

    /** Throws for a function that differs from call to call. */
    static void checkRepeatable(String name, int offset) {
        if (CLOCKS.contains(name) || DICE.contains(name)) {
            throw unrepeatable(name, offset);
        }
    }

    static QueryError unrepeatable(String name, int offset) {
        return new QueryError(
                QueryError.Code.UNSUPPORTED,
                offset,
                name + "() differs from call to call, so a result that is sent again would change",
                DICE.contains(name) ? "derive the value from the row, as in MD5(id)" : "use a time column of the row");
    }
}
