package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import dev.tenon.engine.simulation.Column.Kind;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A query that is being drawn: its definitions so far, and the small parts that every kind of step needs. */
final class Draft {
    final Dice dice;
    final Workload.Traffic traffic;
    /** Null for a pipeline with no {@code timezone}. */
    final ZoneId zone;

    final Set<String> feeds = new TreeSet<>();
    /** Relations that have a name, and so can be used again. */
    final List<Relation> named = new ArrayList<>();

    double mostRows;

    private final boolean usesViews;
    private final List<String> tenonDefinitions = new ArrayList<>();
    private final List<String> duckDefinitions = new ArrayList<>();
    private int names;

    Draft(Dice dice, Workload.Traffic traffic, ZoneId zone) {
        this.dice = dice;
        this.traffic = traffic;
        this.zone = zone;
        this.usesViews = dice.percent(50);
    }

    String alias() {
        return "r" + ++names;
    }

    Relation feed(String name) {
        feeds.add(name);
        boolean isSource = name.compareTo("t") < 0;
        List<Column> columns = List.of(
                new Column(Sql.of("id"), Kind.NUMBER),
                new Column(Sql.of("k"), Kind.KEY),
                new Column(Sql.of("v"), Kind.NUMBER),
                new Column(Sql.of("ts"), Kind.TIME),
                new Column(Sql.of("s"), Kind.TEXT),
                new Column(Sql.of("xs"), Kind.ARRAY));
        return new Relation(Sql.of(name), isSource ? columns : columns.subList(0, 3), 0, traffic.mostRows());
    }

    /** Selects some of a relation's columns, and perhaps something computed from them. */
    Relation selectSome(Relation input, List<Column> wanted, Sql clauses) {
        List<Column> items = new ArrayList<>(wanted);
        int percent = 400 / Math.max(5, input.columns().size());
        input.columns().stream()
                .filter(column -> dice.percent(column.isBound() ? 80 : percent))
                .forEach(items::add);
        if (dice.percent(25)) {
            items.add(new Column(number(input), Kind.NUMBER));
        }
        for (Kind kind : List.of(Kind.KEY, Kind.TIME)) {
            if (items.stream().noneMatch(item -> item.kind() == kind)) {
                items.add(pick(input, kind));
            }
        }
        return select("SELECT", items, input, clauses);
    }

    Relation select(String words, List<Column> items, Relation input, Sql clauses) {
        return define(Sql.of("%s %s FROM %s%s", words, selectList(items), input.from(), clauses), items, input);
    }

    static Sql selectList(List<?> items) {
        return Sql.join(
                ", ",
                IntStream.range(0, items.size())
                        .mapToObj(i -> Sql.of("%s AS c%d", items.get(i), i))
                        .toList());
    }

    /** Makes a relation of a query whose columns are c0, c1 and so on: a subquery, a view or a part of the WITH. */
    Relation define(Sql query, List<Column> items, Relation input) {
        String name = "q" + ++names;
        boolean isNamed = dice.percent(50);
        duckDefinitions.add("%s AS MATERIALIZED (%s)".formatted(name, query.duck()));
        Relation defined = input.with(
                new Sql(isNamed ? name : "(" + query.tenon() + ")", name),
                IntStream.range(0, items.size())
                        .mapToObj(i -> items.get(i).spelt(Sql.of("c%d", i)))
                        .toList());
        if (isNamed) {
            tenonDefinitions.add((usesViews ? "  %s: |\n    %s\n" : "%s AS (%s)").formatted(name, query.tenon()));
            named.add(defined);
        }
        mostRows = Math.max(mostRows, defined.rows());
        return defined;
    }

    /** Returns the lines of Tenon's pipeline file, and DuckDB's statement. */
    Sql finish(Relation result) {
        String from = result.from().tenon();
        String query = from.startsWith("(") ? from.substring(1, from.length() - 1) : "SELECT * FROM " + from;
        String yaml = tenonDefinitions.isEmpty()
                ? "query: |\n"
                : usesViews
                        ? "views:\n" + String.join("", tenonDefinitions) + "query: |\n"
                        : "query: |\n  WITH " + String.join(",\n  ", tenonDefinitions) + "\n";
        return new Sql(
                (zone == null ? "" : "timezone: " + zone + "\n") + yaml + "  " + query + "\n",
                "WITH %s\nSELECT * FROM %s"
                        .formatted(
                                String.join(",\n", duckDefinitions),
                                result.from().duck()));
    }

    Column pick(Relation input, Kind... kinds) {
        return dice.pick(all(input, kinds));
    }

    static List<Column> all(Relation input, Kind... kinds) {
        return input.columns().stream()
                .filter(column -> Arrays.asList(kinds).contains(column.kind()))
                .toList();
    }

    static List<Column> both(Collection<Column> first, Collection<Column> second) {
        List<Column> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }

    /** None, one or two columns to group or partition by. */
    List<Column> keys(Relation input) {
        return IntStream.range(0, dice.oneOf(0, 1, 1, 1, 2))
                .mapToObj(i -> i == 0 ? pick(input, Kind.KEY) : pick(input, Kind.KEY, Kind.NUMBER, Kind.TEXT))
                .distinct()
                .collect(Collectors.toCollection(ArrayList::new));
    }

    Sql number(Relation input) {
        Column one = pick(input, Kind.KEY, Kind.NUMBER);
        Column other = pick(input, Kind.KEY, Kind.NUMBER);
        return Sql.of(
                dice.percent(65)
                        ? "%s"
                        : dice.pick(List.of(
                                "(%s + %s)",
                                "(%s %% 3)", "COALESCE(%s, 1)", "CASE WHEN %s > 1 THEN %s END", "(2 - %s)")),
                one,
                other);
    }

    Sql condition(Relation input) {
        if (dice.percent(10)) {
            return Sql.of(
                    dice.pick(List.of("%s IS NULL", "%s IS NOT NULL", "%s IS NOT NULL")), dice.pick(input.columns()));
        }
        return Sql.of(
                dice.pick(List.of(
                        "%s <> 2",
                        "%s >= 1",
                        "%s <= %s",
                        "COALESCE(%s, 0) %% 2 = 0",
                        "(%s > 1 OR %s IS NULL)",
                        "%s NOT IN (1, 4)",
                        "(%s IS DISTINCT FROM 1)")),
                number(input),
                number(input));
    }

    /** Now and then, a WHERE. */
    Sql where(Relation input) {
        return dice.percent(25) ? Sql.of(" WHERE %s", condition(input)) : Sql.NONE;
    }

    /** Both engines put NULL first when rising and last when falling, unless they are told otherwise. */
    Sql sortKey(Object value) {
        return Sql.of("%s%s", value, dice.pick(List.of("", "", " DESC", " NULLS LAST", " DESC NULLS FIRST")));
    }

    Sql interval(int units) {
        return Sql.each("INTERVAL '%d' %s", "%3$d", units, unit(), units * traffic.unitMicros());
    }

    String unit() {
        return traffic.unitMicros() == SECOND ? "SECOND" : "HOUR";
    }

    Sql plus(Object time, int units) {
        return units == 0
                ? Sql.of("%s", time)
                : Sql.of("%s %s %s", time, units < 0 ? "-" : "+", interval(Math.abs(units)));
    }
}
