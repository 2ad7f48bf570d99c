package dev.tenon.engine.simulation;

import dev.tenon.engine.simulation.Column.Kind;
import dev.tenon.engine.simulation.WindowShape.Function;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Draws the steps that work in windows. A relation of windows has their start and end as its first two columns. */
final class WindowGenerator {
    private final Draft draft;
    private final Dice dice;
    private final AggregateGenerator aggregates;

    WindowGenerator(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice;
        this.aggregates = new AggregateGenerator(draft);
    }

    Relation aggregate(Relation input) {
        return aggregate(input, shape());
    }

    /** Each row with its windows, or the distinct ones of each window. */
    Relation rows(Relation input) {
        Relation rows = tableFunction(input, shape());

        if (dice.percent(70)) {
            return draft.selectSome(rows, boundsOf(rows), draft.where(rows));
        }
        List<Column> items = Draft.both(boundsOf(rows), List.of(draft.pick(rows, Kind.KEY)));
        return draft.select("SELECT DISTINCT", items, rows, draft.where(rows));
    }

    Relation join(Relation leftInput, Relation rightInput) {
        WindowShape shape = shape();
        Relation left = windowed(leftInput, shape);
        Relation right = windowed(rightInput, shape);
        List<Column> own = boundsOf(left);
        List<Column> other = boundsOf(right);
        Sql same = Sql.of("%s = %s AND %s = %s", own.get(0), other.get(0), own.get(1), other.get(1));
        return new JoinGenerator(draft)
                .join(left, right, new JoinGenerator.Bound(same, shape.size()), dice.percent(70));
    }

    /** The top rows of each window, or an aggregate of all of them beside each. */
    Relation top(Relation input) {
        Relation all = windowed(input, shape());
        return top(all, boundsOf(all));
    }

    /** Groups or ranks rows by some of the bounds that an earlier step has given them. */
    Relation regroup(Relation input) {
        Relation rows = input.as(draft.alias()).held(1);
        List<Column> bounds = dice.percent(60) ? rows.bounds() : List.of(dice.pick(rows.bounds()));
        return dice.percent(30)
                ? top(rows, bounds)
                : group(rows, bounds, draft.keys(rows), draft.where(rows), Sql.join(", ", bounds));
    }

    private Relation top(Relation all, List<Column> bounds) {
        Relation rows = OrderGenerator.sortable(all).held(0);
        Sql partition = Sql.join(", ", Draft.both(bounds, draft.keys(rows)));
        if (dice.percent(20)) {
            Column whole = aggregates.unordered(rows, Sql.of(" OVER (PARTITION BY %s)", partition), false);
            return draft.selectSome(rows, List.of(whole), Sql.NONE);
        }
        String ranking = dice.pick(List.of("ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK"));
        List<Sql> order = new ArrayList<>(List.of(draft.sortKey(draft.pick(rows, Kind.KEY, Kind.NUMBER))));
        if (ranking.equals("ROW_NUMBER")) {
            rows.columns().forEach(column -> order.add(draft.sortKey(column)));
        }
        Sql rank = Sql.of("%s() OVER (PARTITION BY %s ORDER BY %s)", ranking, partition, Sql.join(", ", order));
        String test = dice.pick(List.of("%s <= 2", "%s = 1", "%s < 4", "%s = 2", "3 >= %s", "%s > 1"));
        return OrderGenerator.ranked(draft, rows, rank, test);
    }

    private WindowShape shape() {
        WindowShape shape = WindowShape.draw(dice);
        // Where steps of an hour meet a window that follows the clocks, there is no simple rule to check against.
        return draft.zone != null && shape.function() == Function.CUMULATE && shape.step() == 1 ? shape() : shape;
    }

    private static List<Column> boundsOf(Relation windows) {
        return windows.columns().subList(0, 2);
    }

    private Relation windowed(Relation input, WindowShape shape) {
        return dice.percent(50)
                ? tableFunction(input, shape)
                : aggregate(input, shape).as(draft.alias());
    }

    private Relation aggregate(Relation input, WindowShape shape) {
        if (shape.function() != Function.CUMULATE && dice.percent(45)) {
            return groupWindow(input, shape);
        }
        Relation rows = tableFunction(input, shape);
        List<Column> bounds = rows.columns().subList(0, dice.percent(50) ? 2 : 3);
        // An aggregate that reads a window's columns cannot share slices, so most of them do not.
        Relation read = dice.percent(15)
                ? rows
                : rows.with(
                        rows.from(), rows.columns().subList(3, rows.columns().size()));
        List<Column> keys = draft.keys(read);
        if (dice.percent(15)) {
            keys.add(new Column(
                    Sql.of(dice.pick(List.of("%s * 0.5", "%s > 1", "CAST(%s AS DOUBLE)")), draft.number(read)),
                    Kind.OTHER));
        }
        return group(read, bounds, keys, draft.where(read), Sql.join(", ", bounds));
    }

    /** Flink's older spelling, or Spark's. */
    private Relation groupWindow(Relation input, WindowShape shape) {
        String alias = draft.alias();
        boolean isSpark = shape.offset() != 0 || dice.percent(50);
        isSpark &= shape.step() <= shape.size() || shape.isSession();
        if (!isSpark && shape.offset() != 0) {
            return aggregate(input, shape);
        }
        Column time = isSpark ? draft.pick(input, Kind.TIME, Kind.PADDED_TIME) : draft.pick(input, Kind.TIME);
        List<Column> keys = draft.keys(input);
        Sql gap = isSpark && shape.isSession() && dice.percent(40)
                ? Sql.of(
                        "CASE WHEN %s THEN %s WHEN %s THEN %s END",
                        draft.condition(input), draft.interval(shape.size()), draft.condition(input), draft.interval(1))
                : draft.interval(shape.size());
        String arguments = time.sql().tenon() + ", " + lengths(shape).tenon();
        String call = shape.function() + "(" + arguments + ")";
        List<String> bounds = List.of("_START(", "_END(", "_ROWTIME(").stream()
                .map(suffix -> shape.function() + suffix + arguments + ")")
                .toList();
        if (isSpark) {
            String name = shape.isSession() ? "session_window" : "window";
            String lengths = shape.isSession()
                    ? gap.tenon()
                    : "%s, %s, %s"
                            .formatted(text(shape.size()), text(shape.step()), text(shape.offset() % shape.step()));
            call = "%s(%s, %s)".formatted(name, time.sql().tenon(), lengths);
            bounds = List.of(name + ".start", name + ".end", "window_time(" + name + ")");
        }
        List<Column> columns = windowColumns(alias, shape, time);
        List<Column> spelt = new ArrayList<>();
        for (int i = dice.between(2, 3) - 1; i >= 0; i--) {
            spelt.add(
                    0,
                    columns.get(i)
                            .spelt(new Sql(bounds.get(i), columns.get(i).sql().duck())));
        }
        Relation rows = input.with(
                        new Sql(input.from().tenon(), assigned(input, shape, time, keys, gap)), input.columns())
                .as(alias)
                .widened(shape.size() + 1);
        return group(
                rows,
                spelt,
                keys.stream().map(key -> key.spelt(Sql.of("%s.%s", alias, key))).toList(),
                shape.isSession() ? Sql.NONE : draft.where(rows),
                new Sql(call, Sql.join(", ", columns).duck()));
    }

    private String text(int units) {
        return "'%d %ss'".formatted(units, draft.unit().toLowerCase(Locale.ROOT));
    }

    private Relation group(Relation rows, List<Column> bounds, List<Column> keys, Sql where, Sql window) {
        List<Column> items = Draft.both(bounds, keys);
        for (int count = dice.between(1, 4); count > 0; count--) {
            items.add(aggregates.grouped(rows));
        }
        if (keys.stream().noneMatch(key -> key.kind() == Kind.KEY)) {
            items.add(new Column(Sql.of("COUNT(*) %% 3"), Kind.KEY));
        }
        List<Object> groups = new ArrayList<>(keys);
        groups.add(dice.between(0, keys.size()), window);
        Sql having = dice.percent(20)
                ? Sql.of(dice.pick(List.of(" HAVING COUNT(*) > 1", " HAVING SUM(%s) <> 2")), draft.number(rows))
                : Sql.NONE;
        return draft.select("SELECT", items, rows, Sql.of("%s GROUP BY %s%s", where, Sql.join(", ", groups), having));
    }

    /** Returns a table function with its alias. Its columns are the window's three, and then the input's. */
    private Relation tableFunction(Relation input, WindowShape shape) {
        String alias = draft.alias();
        Column time = draft.pick(input, Kind.TIME);
        List<Column> partition = shape.isSession() ? draft.keys(input) : List.of();
        String table = input.from().tenon();
        String call = "TABLE(%s(%s%s, DESCRIPTOR(%s), %s%s))"
                .formatted(
                        shape.function(),
                        table.startsWith("(") ? table : "TABLE " + table,
                        partition.size() < 2
                                ? Sql.clause("PARTITION BY", ", ", partition).tenon()
                                : " PARTITION BY (" + Sql.join(", ", partition).tenon() + ")",
                        time.sql().tenon(),
                        lengths(shape).tenon(),
                        shape.offset() == 0
                                ? ""
                                : ", " + draft.interval(shape.offset()).tenon());
        Relation rows = input.with(
                        new Sql(call, assigned(input, shape, time, partition, draft.interval(shape.size()))),
                        input.columns().stream()
                                .map(column -> shape.isSession() ? column.withoutEventTime() : column)
                                .toList())
                .as(alias);
        return rows.with(rows.from(), Draft.both(windowColumns(alias, shape, time), rows.columns()))
                .widened(shape.size() + 1)
                .times(shape.isSession() ? 1 : Math.max(1, shape.size() / shape.step()));
    }

    private List<Column> windowColumns(String alias, WindowShape shape, Column time) {
        // A change of the clocks makes a window an hour longer.
        int longest = shape.size() + (draft.zone == null ? 0 : 1);
        return List.of(
                new Column(
                        Sql.each("%s.window_start", "%s.ws", alias),
                        shape.isSession() ? Kind.INSTANT : Kind.TIME,
                        time.waitUnits() + longest,
                        true),
                new Column(Sql.each("%s.window_end", "%s.we", alias), Kind.TIME, time.waitUnits(), true),
                new Column(Sql.each("%s.window_time", "(%s.we - 1)", alias), Kind.TIME, time.waitUnits(), true));
    }

    private Sql lengths(WindowShape shape) {
        return shape.function() == Function.HOP || shape.function() == Function.CUMULATE
                ? Sql.of("%s, %s", draft.interval(shape.step()), draft.interval(shape.size()))
                : draft.interval(shape.size());
    }

    /** Returns DuckDB's subquery for the rows with their windows' bounds, ws and we. */
    private String assigned(Relation input, WindowShape shape, Column time, List<Column> partition, Sql gap) {
        if (!shape.isSession()) {
            return Sql.of(
                            "(SELECT * FROM %s JOIN %s ON ws <= %s AND %3$s < we)",
                            input.from(), shape.listed(draft.traffic, draft.zone), time)
                    .duck();
        }
        // A row opens a session if no earlier row reaches past it, and sessions are numbered by counting those.
        return Sql.of("""
                        (SELECT *, min(%2$s) OVER (PARTITION BY %4$s, nth) AS ws, max(reach) OVER (PARTITION BY %4$s, nth) AS we
                         FROM (SELECT *, sum(opens) OVER (PARTITION BY %4$s ORDER BY %2$s) AS nth
                          FROM (SELECT *, coalesce(%2$s >= max(reach) OVER (PARTITION BY %4$s ORDER BY %2$s
                            RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), TRUE)::INT AS opens
                           FROM (SELECT *, %2$s + %3$s AS reach FROM %1$s) WHERE reach IS NOT NULL)))""", input.from(), time, gap, partition.isEmpty() ? "reach IS NULL" : Sql.join(", ", partition))
                .duck();
    }
}
