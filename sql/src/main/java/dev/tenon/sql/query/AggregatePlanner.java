package dev.tenon.sql.query;

/** Plans GROUP BY and DISTINCT. */
final class AggregatePlanner {
    private AggregatePlanner() {}

    static void group(SelectBlock block) {
        throw Unsupported.of(block.select().offset(), "GROUP BY", "aggregate the results where they are sent");
    }

    static Relation distinct(Relation selected, Token distinct, PlanContext context) {
        throw Unsupported.updating(distinct.offset(), distinct.key(), distinct.is("UNION") ? "write UNION ALL" : "remove it");
    }
}
