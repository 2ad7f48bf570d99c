package dev.tenon.engine.table;

import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeOrder;
import dev.tenon.engine.Input;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.TableState;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the rows of other database tables out of a table that names no {@code source-table}. They can arrive because
 * Debezium gives all its CloudEvents one type. The first database table that the state sees is the one that is kept.
 */
public final class SourceTables {
    private SourceTables() {}

    /** Whether this input may decide which database table its feed carries. */
    public static boolean isUndecided(Header header, Input input) {
        return nameIn(input) != null && orderOf(header, input).tableNames().isEmpty();
    }

    /** Whether this input is of another database table than the one that its feed carries. */
    public static boolean isForeign(Header header, Input input) {
        String name = nameIn(input);
        return name != null && !orderOf(header, input).carries(name);
    }

    /**
     * Returns why a change is rejected, or null if it is taken. The first change that is taken decides which database
     * table the feed carries.
     *
     * @param mayStop whether to stop the pipeline where the first table seems to have been the wrong one
     */
    public static @Nullable String judge(Header header, Input.Change change, boolean mayStop) {
        String name = nameIn(change);
        if (name == null) {
            return null;
        }
        Table table = change.feed();
        ChangeOrder order = header.table(table).order;
        if (order.carries(name)) {
            order.numberOf(name);
            return null;
        }
        String carried = order.tableNames().get(0);
        String reason =
                "the change is of the database table %s, but earlier ones were of %s; say which %s takes with source-table: NAME, or take all with source-table: '*'"
                        .formatted(name, carried, table.name());
        if (mayStop && hasSameName(table, name) && !hasSameName(table, carried)) {
            TableStops.stopUnlessWaived(header, table, Digests.of(name), reason);
        }
        return reason;
    }

    private static boolean hasSameName(Table table, String fullName) {
        return fullName.substring(fullName.lastIndexOf('.') + 1).equalsIgnoreCase(table.name());
    }

    /** Returns the database table that an input names, or null if {@code source-table} has filtered the others out. */
    private static @Nullable String nameIn(Input input) {
        if (!(input.feed() instanceof Table table) || table.sourceTable() != null) {
            return null;
        }
        return input instanceof Input.Change change
                ? change.change().source().table()
                : input instanceof Input.Unreadable unreadable ? unreadable.sourceTable() : null;
    }

    private static ChangeOrder orderOf(Header header, Input input) {
        TableState state = header.tables.get(input.feed().name());
        return state == null ? new ChangeOrder() : state.order;
    }
}
