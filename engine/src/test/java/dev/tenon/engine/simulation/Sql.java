package dev.tenon.engine.simulation;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A piece of SQL as Tenon spells it and as DuckDB does. */
record Sql(String tenon, String duck) {
    static final Sql NONE = new Sql("", "");

    /** Fills a pattern that both spell alike. */
    static Sql of(String pattern, Object... parts) {
        return each(pattern, pattern, parts);
    }

    /** Fills a pattern for each engine. A part that is SQL or a column gives each its own spelling. */
    static Sql each(String tenon, String duck, Object... parts) {
        return new Sql(tenon.formatted(spelt(parts, Sql::tenon)), duck.formatted(spelt(parts, Sql::duck)));
    }

    static Sql join(String separator, List<?> parts) {
        return of(parts.stream().map(part -> "%s").collect(Collectors.joining(separator)), parts.toArray());
    }

    /** Returns a clause such as WHERE, or nothing if it has no parts. */
    static Sql clause(String words, String separator, List<?> parts) {
        return parts.isEmpty() ? NONE : of(" %s %s", words, join(separator, parts));
    }

    private static Object[] spelt(Object[] parts, Function<Sql, String> dialect) {
        return Arrays.stream(parts)
                .map(part -> part instanceof Column column ? column.sql() : part)
                .map(part -> part instanceof Sql sql ? dialect.apply(sql) : part)
                .toArray();
    }
}
