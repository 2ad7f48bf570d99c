package dev.tenon.engine.simulation;

import java.util.List;

/**
 * What can stand in a FROM. It always has a key and an event time that is never NULL.
 *
 * @param spreadUnits the most that two event times of a row can differ
 * @param rows a guess at how many it has
 */
record Relation(Sql from, List<Column> columns, int spreadUnits, double rows) {
    Relation as(String alias) {
        return new Relation(
                Sql.of("%s AS %s", from, alias),
                columns.stream()
                        .map(column -> column.spelt(Sql.of("%s.%s", alias, column)))
                        .toList(),
                spreadUnits,
                rows);
    }

    Relation with(Sql otherFrom, List<Column> otherColumns) {
        return new Relation(otherFrom, otherColumns, spreadUnits, rows);
    }

    Relation times(double factor) {
        return new Relation(from, columns, spreadUnits, rows * factor);
    }

    Relation widened(int units) {
        return new Relation(from, columns, spreadUnits + units, rows);
    }

    /** Returns the same rows after a step that holds them for so long past one of their times. */
    Relation held(int units) {
        int wait = waitUnits() + spreadUnits + units;
        return with(from, columns.stream().map(column -> column.waiting(wait)).toList());
    }

    /** The bounds of windows that it still has as event times. */
    List<Column> bounds() {
        return columns.stream()
                .filter(column -> column.isBound() && column.kind() == Column.Kind.TIME)
                .toList();
    }

    int waitUnits() {
        return columns.stream().mapToInt(Column::waitUnits).max().orElseThrow();
    }

    boolean isSource() {
        return from.tenon().length() == 1;
    }
}
