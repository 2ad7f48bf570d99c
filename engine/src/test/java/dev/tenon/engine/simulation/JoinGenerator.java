package dev.tenon.engine.simulation;

import dev.tenon.engine.simulation.Column.Kind;
import java.util.ArrayList;
import java.util.List;

/** Draws joins with time bounds, lookups, and the subqueries that run as joins. */
final class JoinGenerator {
    private static final List<String> TYPES =
            List.of("INNER", "LEFT", "LEFT SEMI", "LEFT ANTI", "RIGHT", "FULL", "LEFT", "INNER");

    private final Draft draft;
    private final Dice dice;

    /** @param reachUnits how far apart the two times can be */
    record Bound(Sql sql, int reachUnits) {}

    JoinGenerator(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice;
    }

    Relation interval(Relation leftInput, Relation rightInput) {
        Relation left = leftInput.as(draft.alias());
        Relation right = rightInput.as(draft.alias());
        return join(left, right, bound(left, right), true);
    }

    /** Joins two relations that have their aliases, by any type of join. */
    Relation join(Relation left, Relation right, Bound bound, boolean byKey) {
        String type = dice.pick(TYPES);
        List<Sql> on = byKey ? conditions(left, right) : new ArrayList<>();
        on.add(bound.sql());
        List<Column> columns = new ArrayList<>();
        left.columns().forEach(each -> columns.add(type.matches("RIGHT|FULL") ? each.padded() : each));
        if (!type.startsWith("LEFT ")) {
            right.columns().forEach(each -> columns.add(type.matches("LEFT|FULL") ? each.padded() : each));
        }
        if (type.equals("FULL")) {
            columns.add(new Column(
                    Sql.of("COALESCE(%s, %s)", draft.pick(left, Kind.TIME), draft.pick(right, Kind.TIME)), Kind.TIME));
        }
        double partners =
                right.rows() * bound.reachUnits() / draft.traffic.units() / (byKey ? draft.traffic.keys() : 1);
        Relation joined = new Relation(
                        from(left, type, right.from(), on),
                        columns,
                        left.spreadUnits() + right.spreadUnits() + bound.reachUnits(),
                        left.rows() * (1 + partners))
                .held(Math.max(left.waitUnits(), right.waitUnits()));
        return draft.selectSome(joined, List.of(), draft.where(joined));
    }

    Relation lookup(Relation input) {
        Relation left = input.as(draft.alias());
        if (dice.percent(25)) {
            Relation table = draft.feed("u").as(draft.alias());
            return filter(left, table, new ArrayList<>());
        }
        boolean isTemporal = dice.percent(40);
        String alias = draft.alias();
        Relation table = draft.feed(isTemporal ? "t" : "u").as(alias);
        String type = dice.pick(TYPES.subList(0, isTemporal ? 2 : 4));
        Column time = draft.pick(left, Kind.TIME, Kind.PADDED_TIME);
        Sql from = isTemporal
                ? Sql.each(
                        "%s %s JOIN t FOR SYSTEM_TIME AS OF %s AS %s ON %4$s.k = %5$s",
                        "%s %s JOIN t AS %4$s ON %4$s.k = %5$s AND %4$s.ts <= %3$s AND %3$s < %4$s.until",
                        left.from(),
                        type,
                        time,
                        alias,
                        draft.pick(left, Kind.KEY))
                : from(left, type, table.from(), conditions(left, table));
        Relation joined = left.with(
                from, type.startsWith("LEFT ") ? left.columns() : Draft.both(left.columns(), table.columns()));
        joined = isTemporal ? joined.held(0) : joined.times(1.5);
        return draft.selectSome(joined, List.of(), draft.where(joined));
    }

    Relation subquery(Relation leftInput, Relation rightInput) {
        Relation left = leftInput.as(draft.alias());
        Relation right = rightInput.as(draft.alias());
        Bound bound = bound(left, right);
        // An IN whose values can be NULL takes up to three joins.
        int wait = 3 * (right.waitUnits() + right.spreadUnits() + bound.reachUnits());
        return filter(left.held(wait), right, new ArrayList<>(List.of(bound.sql())));
    }

    private Relation filter(Relation left, Relation right, List<Sql> where) {
        boolean isIn = dice.percent(50);
        if (!isIn || dice.percent(50)) {
            where.addAll(conditions(left, right));
        }
        String not = dice.percent(50) ? "NOT " : "";
        Sql rest = Sql.of("FROM %s%s", right.from(), Sql.clause("WHERE", " AND ", where));
        Sql test = isIn
                ? Sql.of("%s %sIN (SELECT %s %s)", draft.number(left), not, draft.number(right), rest)
                : Sql.of("%sEXISTS (SELECT 1 %s)", not, rest);
        if (dice.percent(20)) {
            return draft.selectSome(left, List.of(new Column(test, Kind.OTHER)), Sql.NONE);
        }
        String pattern = dice.pick(List.of(" WHERE %s", " WHERE %s AND %s", " WHERE %s OR %s"));
        return draft.selectSome(left, List.of(), Sql.of(pattern, test, draft.condition(left)));
    }

    private static Sql from(Relation left, String type, Sql right, List<Sql> on) {
        Sql words = new Sql(type, type.replace("LEFT ", ""));
        return Sql.of("%s %s JOIN %s ON %s", left.from(), words, right, Sql.join(" AND ", on));
    }

    private List<Sql> conditions(Relation left, Relation right) {
        List<Sql> all = new ArrayList<>();
        String equals = dice.percent(15) ? "(%s IS NOT DISTINCT FROM %s)" : "%s = %s";
        all.add(Sql.of(equals, draft.pick(right, Kind.KEY), draft.pick(left, Kind.KEY)));
        if (dice.percent(15)) {
            all.add(Sql.of("%s <= %s", draft.number(right), draft.number(left)));
        }
        if (dice.percent(20)) {
            all.add(draft.condition(dice.percent(50) ? left : right));
        }
        return all;
    }

    private Bound bound(Relation left, Relation right) {
        Column own = draft.pick(right, Kind.TIME, Kind.PADDED_TIME);
        Column other = draft.pick(left, Kind.TIME, Kind.PADDED_TIME);
        if (draft.zone == null && dice.percent(15)) {
            int size = dice.oneOf(2, 5, 10);
            return new Bound(
                    Sql.each(
                            "TUMBLE(%s, %3$s) = TUMBLE(%2$s, %3$s)",
                            "%s // %3$s = %2$s // %3$s", own, other, draft.interval(size)),
                    size);
        }
        int low = dice.between(-6, 2);
        int high = low + dice.between(1, 8);
        String pattern =
                dice.pick(List.of("%s BETWEEN %s AND %s", "%s > %s AND %1$s < %3$s", "%2$s <= %1$s AND %3$s > %1$s"));
        return new Bound(Sql.of(pattern, own, draft.plus(other, low), draft.plus(other, high)), Math.max(-low, high));
    }
}
