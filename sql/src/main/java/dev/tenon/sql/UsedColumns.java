package dev.tenon.sql;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Narrows a table whose columns came from its database to those that are used. So a column that the database gains
 * does not change the pipeline, and a value that nobody asked for cannot reject its row.
 */
final class UsedColumns {
    private UsedColumns() {}

    static Table of(Table table, Plan plan) {
        Set<Integer> used = new TreeSet<>(table.key());
        table.time().ifPresent(used::add);
        plan.scansOf(table).forEach(scan -> used.addAll(scan.projection()));
        if (used.size() == table.schema().columns().size()) {
            return table;
        }
        return table.narrowedTo(List.copyOf(used));
    }
}
