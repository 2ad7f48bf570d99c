package dev.tenon.engine.simulation;

import dev.tenon.engine.simulation.Column.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Draws the steps that go by the order of time: running values, the first of each key, and as-of joins. */
final class OrderGenerator {
    private final Draft draft;
    private final Dice dice;
    private final AggregateGenerator aggregates;

    OrderGenerator(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice;
        this.aggregates = new AggregateGenerator(draft);
    }

    /** Leaves only the columns that an ORDER BY can name, so that rows which tie in all of them look the same. */
    static Relation sortable(Relation rows) {
        return rows.with(
                rows.from(), rows.columns().stream().filter(Column::isSortable).toList());
    }

    /** Keeps the rows whose rank passes a test, by QUALIFY or by a WHERE above. */
    static Relation ranked(Draft draft, Relation rows, Sql rank, String test) {
        List<Column> selected = List.of(new Column(rank, Kind.NUMBER));
        if (draft.dice.percent(50)) {
            Sql clauses = Sql.of("%s QUALIFY %s", draft.where(rows), Sql.of(test, rank));
            return draft.selectSome(rows, draft.dice.percent(50) ? selected : List.of(), clauses);
        }
        Relation numbered = draft.selectSome(rows, selected, draft.where(rows)).as(draft.alias());
        Sql more = draft.dice.percent(30) ? Sql.of(" AND %s", draft.condition(numbered)) : Sql.NONE;
        return draft.selectSome(
                numbered,
                List.of(),
                Sql.of(" WHERE %s%s", Sql.of(test, numbered.columns().get(0)), more));
    }

    Relation over(Relation input) {
        String alias = draft.alias();
        // DuckDB must put rows that look the same in one order for all functions, as Tenon does.
        Sql numbered = Sql.each("%s", "(SELECT *, row_number() OVER () AS place FROM %s)", input.from());
        Relation rows = sortable(input.with(numbered, input.columns()).as(alias));
        Column time = draft.pick(rows, Kind.TIME);
        Sql partition = partition(rows);
        Sql total = Sql.each("%s", "%s, %s.place", totalOrder(rows, partition, time), alias);
        List<Column> functions = new ArrayList<>();
        // A key is dropped early only if all its frames are spans of time.
        boolean hasOnlySpans = dice.percent(30);
        for (int count = dice.between(1, 3); count > 0; count--) {
            Sql byTime = Sql.of("%s ORDER BY %s", dice.percent(80) ? partition : partition(rows), time);
            Sql span = Sql.of(" OVER (%s RANGE %s PRECEDING)", byTime, draft.interval(dice.oneOf(3, 8, 16)));
            functions.add(
                    hasOnlySpans
                            ? aggregates.unordered(rows, span, true)
                            : dice.percent(60) ? byRows(rows, total) : byRange(rows, byTime));
        }
        return draft.selectSome(rows.held(0), functions, draft.where(rows));
    }

    Relation firstOfEach(Relation input) {
        Relation rows = sortable(input.as(draft.alias()));
        Sql rank = Sql.of("ROW_NUMBER() OVER (%s)", totalOrder(rows, partition(rows), draft.pick(rows, Kind.TIME)));
        return ranked(draft, rows.held(0), rank, dice.pick(List.of("%s = 1", "%s = 1", "%s <= 1", "%s < 3")));
    }

    private Sql partition(Relation rows) {
        List<Column> keys = draft.keys(rows);
        if (dice.percent(20)) {
            // Tenon refuses to rank by a window's bound that can be NULL.
            Column time = draft.pick(rows, Kind.TIME, Kind.PADDED_TIME);
            keys.add(time.isBound() ? draft.pick(rows, Kind.TIME) : time);
        }
        return Sql.clause("PARTITION BY", ", ", keys);
    }

    private Sql totalOrder(Relation rows, Sql partition, Column time) {
        List<Sql> rest = rows.columns().stream().map(draft::sortKey).toList();
        return Sql.of("%s ORDER BY %s, %s", partition, time, Sql.join(", ", rest));
    }

    private Column byRows(Relation rows, Sql order) {
        Sql value = draft.number(rows);
        Sql framed = Sql.of(" OVER (%s ROWS %s)", order, frame(count -> Sql.of("%d", count)));
        return switch (dice.between(0, 7)) {
            case 0 -> new Column(Sql.of("ROW_NUMBER() OVER (%s)", order), Kind.NUMBER);
            case 1, 2 -> {
                String rest = dice.pick(List.of("", "", ", 2", ", 3, -1"));
                yield new Column(
                        dice.percent(30)
                                ? Sql.each(
                                        "LAG(%s%s) IGNORE NULLS OVER (%s)",
                                        "lag(%s%s IGNORE NULLS) OVER (%s)", value, rest, order)
                                : Sql.of("LAG(%s%s) OVER (%s)", value, rest, order),
                        Kind.NUMBER);
            }
            case 3 ->
                dice.percent(50)
                        ? new Column(
                                Sql.of("%s(%s)%s", dice.pick(List.of("FIRST_VALUE", "LAST_VALUE")), value, framed),
                                Kind.NUMBER)
                        : new Column(
                                Sql.each(
                                        "ARRAY_AGG(%s) OVER (%s ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)",
                                        "list_filter(list(%s) OVER (%s ROWS 2 PRECEDING), lambda x: x IS NOT NULL)",
                                        value,
                                        order),
                                Kind.ARRAY);
            default -> aggregates.unordered(rows, framed, true);
        };
    }

    private Column byRange(Relation rows, Sql order) {
        if (dice.percent(15)) {
            return new Column(Sql.of("%s() OVER (%s)", dice.pick(List.of("RANK", "DENSE_RANK")), order), Kind.NUMBER);
        }
        Sql frame = dice.percent(20) ? Sql.NONE : Sql.of(" RANGE %s", frame(draft::interval));
        return aggregates.unordered(rows, Sql.of(" OVER (%s%s)", order, frame), true);
    }

    private Sql frame(IntFunction<Sql> length) {
        int end = dice.oneOf(0, 0, 0, 1, 2);
        return Sql.of(
                "BETWEEN %s PRECEDING AND %s",
                dice.percent(20) ? "UNBOUNDED" : length.apply(end + dice.oneOf(0, 1, 2, 3, 8)),
                end == 0 ? "CURRENT ROW" : Sql.of("%s PRECEDING", length.apply(end)));
    }

    /**
     * Of right rows with one time, Tenon takes the one with the greatest values. For a source that is the greatest id.
     * Of any other input only the time is read, in which they do not differ.
     */
    Relation asOf(Relation leftInput, Relation rightInput) {
        String alias = draft.alias();
        Relation left = leftInput.as(draft.alias());
        Relation right = rightInput.as(alias);
        Column time = draft.pick(left, Kind.TIME, Kind.PADDED_TIME);
        Column rightTime = draft.pick(right, Kind.TIME, Kind.PADDED_TIME);
        Column rightKey = draft.pick(right, Kind.KEY);
        boolean isKeyed = dice.percent(85);
        int nearest = dice.oneOf(0, 0, 0, 2, 5);
        Sql on = Sql.of(
                "%s%s %s %s",
                isKeyed ? Sql.of("%s = %s AND ", draft.pick(left, Kind.KEY), rightKey) : "",
                draft.plus(time, -nearest),
                dice.pick(List.of(">=", ">=", ">")),
                rightTime);
        Sql ofRight = dice.percent(25) ? draft.condition(right) : Sql.of("TRUE");
        // These fail for all earlier rows if they fail for the latest, so DuckDB can test them after its join.
        List<Sql> after = new ArrayList<>(List.of(Sql.each("TRUE", "%s IS NOT NULL", rightTime)));
        if (dice.percent(35)) {
            after.add(Sql.of("%s >= %s", rightTime, draft.plus(time, -nearest - dice.between(1, 6))));
        }
        if (dice.percent(15)) {
            after.add(draft.condition(left));
        }
        Sql matches = Sql.join(" AND ", after);
        boolean isOuter = dice.percent(50);
        Sql from = Sql.each(
                "%s ASOF " + (isOuter ? "LEFT " : "") + "JOIN %s ON %s AND %s AND %s",
                "%s ASOF LEFT JOIN (SELECT * FROM %s WHERE %4$s QUALIFY row_number() OVER (PARTITION BY %6$s"
                        + " ORDER BY %7$s DESC) = 1) AS %8$s ON %3$s" + (isOuter ? "" : " WHERE %5$s"),
                left.from(),
                right.from(),
                on,
                ofRight,
                matches,
                Sql.join(", ", isKeyed ? List.of(rightKey, rightTime) : List.of(rightTime)),
                right.columns().get(0),
                alias);
        List<Column> partner = (rightInput.isSource() ? right.columns() : List.of(rightTime))
                .stream()
                        .map(column -> column.withoutEventTime()
                                .spelt(Sql.each("%s", "CASE WHEN %2$s THEN %1$s END", column, matches)))
                        .toList();
        Relation joined = left.with(from, left.columns()).held(right.waitUnits());
        // Only the columns that a query reads break ties, so this reads the id whatever later steps select.
        Sql readsId = rightInput.isSource() ? Sql.each(" WHERE COALESCE(%s.id, 0) >= 0", "", alias) : Sql.NONE;
        return draft.selectSome(joined, partner, readsId);
    }
}
