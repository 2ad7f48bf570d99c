package dev.tenon.engine.simulation;

import dev.tenon.engine.simulation.Column.Kind;
import java.util.ArrayList;
import java.util.List;

/** Draws a nested query, in which any step can read any other. */
final class QueryGenerator {
    private final Draft draft;
    private final Dice dice;
    private final JoinGenerator joins;
    private final WindowGenerator windows;
    private final OrderGenerator ordered;

    QueryGenerator(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice;
        this.joins = new JoinGenerator(draft);
        this.windows = new WindowGenerator(draft);
        this.ordered = new OrderGenerator(draft);
    }

    /** Draws a relation of about so many steps. */
    Relation relation(int steps) {
        if (steps > 1 && dice.percent(15)) {
            // Windows are cut first, and used only after other steps.
            Relation windowed = windows.rows(relation(dice.between(0, steps - 2)));
            Relation later = dice.percent(30) ? combine(windowed, relation(0)) : simpleStep(windowed);
            return later.bounds().isEmpty() ? later : windows.regroup(later);
        } else if (steps == 0) {
            return !draft.named.isEmpty() && dice.percent(25)
                    ? dice.pick(draft.named)
                    : draft.feed(dice.pick(List.of("a", "a", "b", "b", "c")));
        }
        if (dice.percent(33)) {
            int ofLeft = dice.between(0, steps - 1);
            return combine(relation(ofLeft), relation(steps - 1 - ofLeft));
        }
        Relation input = relation(steps - 1);
        if (!input.bounds().isEmpty() && dice.percent(25)) {
            return windows.regroup(input);
        }
        return switch (dice.between(0, 15)) {
            case 0, 1, 2, 3, 4 -> simpleStep(input);
            case 5, 6, 7 -> ordered.over(input);
            case 8 -> ordered.firstOfEach(input);
            case 9, 10 -> windows.top(input);
            case 11 -> windows.rows(input);
            default -> windows.aggregate(input);
        };
    }

    private Relation combine(Relation left, Relation right) {
        return switch (dice.between(0, 7)) {
            case 0, 1 -> union(left, right);
            case 2, 3 -> joins.interval(left, right);
            case 4 -> joins.subquery(left, right);
            case 5 -> windows.join(left, right);
            default -> ordered.asOf(left, right);
        };
    }

    private Relation simpleStep(Relation input) {
        return switch (dice.between(0, 2)) {
            case 0 -> project(input);
            case 1 -> unnest(input);
            default -> joins.lookup(input);
        };
    }

    private Relation project(Relation input) {
        Relation rows = input.as(draft.alias());
        Column time = draft.pick(rows, Kind.TIME);
        Column other = draft.pick(rows, Kind.TIME, Kind.PADDED_TIME);
        int shift = dice.between(-4, 4);
        Column moved = dice.percent(70)
                ? Column.time(draft.plus(time, shift), time.waitUnits() - shift)
                : Column.time(
                        Sql.of("%s(%s, %s)", dice.pick(List.of("COALESCE", "LEAST", "GREATEST")), other, time),
                        rows.waitUnits() + rows.spreadUnits());
        Column computed = new Column(Sql.of("%s %% 3", draft.number(rows)), Kind.KEY);
        return draft.selectSome(rows.widened(Math.abs(shift)), List.of(moved, computed), draft.where(rows));
    }

    private Relation union(Relation left, Relation right) {
        List<Sql> branches = new ArrayList<>();
        List<Column> items = List.of();
        boolean hasBound = !left.bounds().isEmpty() && !right.bounds().isEmpty();
        boolean hasTwoTimes = hasBound || dice.percent(30);
        int wait = Math.max(left.waitUnits(), right.waitUnits()) + 12;
        for (Relation branch : dice.percent(20) ? List.of(left, right, left) : List.of(left, right)) {
            Relation rows = branch.as(draft.alias());
            Column time = draft.pick(rows, Kind.TIME);
            items = new ArrayList<>(List.of(
                    draft.pick(rows, Kind.KEY),
                    new Column(
                            !branches.isEmpty() && dice.percent(10) ? Sql.of("NULL") : draft.number(rows), Kind.NUMBER),
                    Column.time(draft.plus(time, dice.oneOf(0, 0, 0, -12, -3, 2)), wait)));
            if (hasTwoTimes) {
                items.add(
                        hasBound
                                ? dice.pick(rows.bounds()).waiting(wait)
                                : Column.time(draft.pick(rows, Kind.TIME).sql(), wait));
            }
            branches.add(Sql.of("SELECT %s FROM %s%s", Draft.selectList(items), rows.from(), draft.where(rows)));
        }
        int spread = Math.max(left.spreadUnits(), right.spreadUnits()) + 12;
        Relation all = new Relation(Sql.NONE, items, spread, left.rows() + right.rows());
        boolean isDistinct = hasBound && dice.percent(40);
        return draft.define(
                Sql.join(isDistinct ? " UNION " : " UNION ALL ", branches),
                (isDistinct ? all.held(1) : all).columns(),
                all);
    }

    private Relation unnest(Relation input) {
        String rowsAlias = draft.alias();
        Relation rows = input.as(rowsAlias);
        Sql array = Draft.all(rows, Kind.ARRAY).isEmpty()
                ? Sql.each("ARRAY[%s, %s]", "[%s, %s]", draft.number(rows), draft.number(rows))
                : draft.pick(rows, Kind.ARRAY).sql();
        String alias = draft.alias();
        boolean isOuter = dice.percent(50);
        int spelling = dice.oneOf(0, 0, 0, 1, 2, 3);
        Column element = new Column(Sql.of("%s.x", alias), Kind.KEY);
        Column place = new Column(Sql.each(spelling == 1 ? "(%s.n + 1)" : "%s.n", "%s.n", alias), Kind.NUMBER);
        Sql on = isOuter && spelling == 0 && dice.percent(75)
                ? Sql.of("%s > %s", element, draft.number(rows))
                : Sql.of("TRUE");
        String outer = isOuter ? "OUTER " : "";
        String tenon = switch (spelling) {
            case 0 ->
                isOuter
                        ? "%s LEFT JOIN UNNEST(%s) WITH ORDINALITY AS %s (x, n) ON %s"
                        : "%s CROSS JOIN UNNEST(%s) WITH ORDINALITY AS %s (x, n)";
            case 1 -> "%s LATERAL VIEW " + outer + "posexplode(%s) %s AS n, x";
            case 2 -> "%s LATERAL VIEW " + outer + "explode(%s) %s AS x";
            default -> "%s";
        };
        // DuckDB unnests a list of structs that have the alias as their name. For an outer join, it is never empty.
        String list = "list_filter(list_transform(%2$s, lambda x, n: {'x': x, 'n': n}), lambda %3$s: %4$s)";
        String padded = "CASE WHEN len(" + list + ") > 0 THEN " + list + " ELSE [NULL] END";
        Sql from = Sql.each(
                tenon,
                "(SELECT *, unnest(" + (isOuter ? padded : list) + ") AS %3$s FROM %1$s) AS %5$s",
                rows.from(),
                array,
                alias,
                on,
                rowsAlias);
        if (spelling == 3) {
            Sql call = Sql.each(isOuter ? "explode_outer(%s)" : "explode(%s)", "%2$s", array, element);
            return draft.selectSome(
                    rows.with(from, rows.columns()).times(2), List.of(element.spelt(call)), draft.where(rows));
        }
        List<Column> made = spelling == 2 ? List.of(element) : List.of(element, place);
        Relation all = rows.with(from, Draft.both(rows.columns(), made)).times(2);
        return draft.selectSome(all, dice.percent(80) ? made : List.of(), draft.where(all));
    }
}
