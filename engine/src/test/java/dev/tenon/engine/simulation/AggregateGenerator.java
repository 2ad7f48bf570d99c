package dev.tenon.engine.simulation;

import dev.tenon.engine.simulation.Column.Kind;
import java.util.List;

/** Draws calls of aggregate functions. DuckDB's spelling spells out how Tenon treats NULLs and ties. */
final class AggregateGenerator {
    private final Draft draft;
    private final Dice dice;

    AggregateGenerator(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice;
    }

    /** Draws any call for a GROUP BY. */
    Column grouped(Relation rows) {
        if (dice.percent(70)) {
            return unordered(rows, Sql.NONE, true);
        }
        Sql value = draft.number(rows);
        boolean isDistinct = dice.percent(30);
        String distinct = isDistinct ? "DISTINCT " : "";
        Sql order = isDistinct
                ? Sql.of("%s%s", value, dice.percent(50) ? " DESC" : "")
                : Sql.of(
                        "%s, %s",
                        draft.sortKey(draft.pick(rows, Kind.TIME, Kind.KEY, Kind.NUMBER)), draft.sortKey(value));
        Sql condition = dice.percent(25) ? draft.condition(rows) : null;
        Sql present = Sql.of("FILTER (WHERE %s IS NOT NULL AND %s)", value, condition == null ? "TRUE" : condition);
        Object[] parts = {distinct, value, order, filter(condition), present};
        return switch (dice.between(0, isDistinct ? 2 : 4)) {
            case 0 ->
                new Column(
                        Sql.each("ARRAY_AGG(%s%s ORDER BY %s)%s", "coalesce(list(%s%s ORDER BY %s) %5$s, [])", parts),
                        Kind.ARRAY);
            case 1 ->
                new Column(
                        Sql.each("COLLECT_SET(%2$s)%4$s", "coalesce(list_sort(list(DISTINCT %2$s) %5$s), [])", parts),
                        Kind.ARRAY);
            case 2 ->
                isDistinct
                        ? new Column(
                                Sql.each(
                                        "LISTAGG(DISTINCT CAST(%2$s AS STRING))%4$s",
                                        "array_to_string(list_sort(list(DISTINCT %2$s::VARCHAR) %5$s), ',')", parts),
                                Kind.TEXT)
                        : new Column(
                                Sql.each(
                                        "LISTAGG(CAST(%2$s AS STRING), '-' ORDER BY %3$s)%4$s",
                                        "string_agg(%2$s::VARCHAR, '-' ORDER BY %3$s)%4$s", parts),
                                Kind.TEXT);
            case 3 ->
                new Column(
                        Sql.each("FIRST_VALUE(%2$s ORDER BY %3$s)%4$s", "first(%2$s ORDER BY %3$s)%4$s", parts),
                        Kind.NUMBER);
            default ->
                new Column(
                        Sql.each("LAST_VALUE(%2$s ORDER BY %3$s)%4$s", "last(%2$s ORDER BY %3$s)%4$s", parts),
                        Kind.NUMBER);
        };
    }

    /**
     * Draws a call whose result does not depend on an order of the rows.
     *
     * @param over the OVER clause, or nothing
     */
    Column unordered(Relation rows, Sql over, boolean mayBeDistinct) {
        String distinct = mayBeDistinct && dice.percent(25) ? "DISTINCT " : "";
        Sql rest = Sql.of("%s%s", filter(dice.percent(20) ? draft.condition(rows) : null), over);
        Sql value = draft.number(rows);
        return switch (dice.between(0, 11)) {
            case 0 -> new Column(Sql.of("COUNT(*)%s", rest), Kind.NUMBER);
            case 1, 2, 3 -> new Column(Sql.of("%s(%s%s)%s", oneOf("COUNT", "SUM"), distinct, value, rest), Kind.NUMBER);
            case 4 -> new Column(Sql.of("%s(%s%s)%s", oneOf("MIN", "MAX"), distinct, value, rest), Kind.NUMBER);
            case 5 -> {
                Column any = dice.pick(
                        rows.columns().stream().filter(Column::isSortable).toList());
                Sql name = dice.pick(List.of(Sql.of("MIN"), Sql.of("MAX"), new Sql("ANY_VALUE", "min")));
                yield any.withoutEventTime().spelt(Sql.of("%s(%s)%s", name, any, rest));
            }
            case 6, 7 -> {
                String name = oneOf("AVG", "AVG", "STDDEV", "VARIANCE", "STDDEV_POP", "VAR_POP");
                yield new Column(Sql.of("%s(%s%s)%s", name, distinct, value, rest), Kind.OTHER);
            }
            case 8 ->
                new Column(
                        Sql.of(oneOf("SUM(%s%s * 0.25)%s", "SUM(%sCAST(%s AS DOUBLE) / 10)%s"), distinct, value, rest),
                        Kind.OTHER);
            case 9 ->
                new Column(Sql.of("%s(%s)%s", oneOf("BOOL_AND", "BOOL_OR"), draft.condition(rows), rest), Kind.OTHER);
            case 10 ->
                new Column(
                        Sql.each("COUNT_IF(%s)%s", "count(CASE WHEN %s THEN 1 END)%s", draft.condition(rows), rest),
                        Kind.NUMBER);
            default ->
                new Column(
                        Sql.each(
                                "%s_BY(%s, %s)%s",
                                "(%s(CASE WHEN %3$s IS NOT NULL THEN {'y': %3$s, 'known': %2$s IS NOT NULL, 'x': %2$s} END)%4$s).x",
                                oneOf("MIN", "MAX"),
                                value,
                                draft.number(rows),
                                rest),
                        Kind.NUMBER);
        };
    }

    private static Sql filter(Sql condition) {
        return condition == null ? Sql.NONE : Sql.of(" FILTER (WHERE %s)", condition);
    }

    private String oneOf(String... choices) {
        return dice.pick(List.of(choices));
    }
}
