package dev.tenon.sql.query;

/** Plans the window table functions of a FROM. */
final class WindowPlanner {
    private WindowPlanner() {}

    static Relation table(FromItem.WindowTable call, Relation input, PlanContext context) {
        throw Unsupported.of(call.offset(), "a table function", "bound the two times of a join with BETWEEN");
    }
}
