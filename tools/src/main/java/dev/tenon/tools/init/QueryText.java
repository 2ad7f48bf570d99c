package dev.tenon.tools.init;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.QueryError;
import dev.tenon.sql.query.QueryPlanner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Writes the SQL of the inferred joins. Every join is a left join, so that no row of the first stream is lost. */
final class QueryText {
    private static final int WIDTH = 100;
    private static final Duration UNSEEN_BOUND = Duration.ofHours(1);

    private final InferredJoins joins;
    private final Map<String, String> aliases = new HashMap<>();
    private final List<String> lines = new ArrayList<>();

    private QueryText(InferredJoins joins) {
        this.joins = joins;
        UniqueNames taken = new UniqueNames();
        joins.profiles()
                .forEach(profile ->
                        aliases.put(profile.name(), taken.take(profile.name().substring(0, 1))));
    }

    static List<String> lines(InferredJoins joins) {
        QueryText query = new QueryText(joins);
        query.select();
        query.lines.add("FROM " + name(joins.first().name()) + " " + query.alias(joins.first()));
        joins.steps().forEach(query::join);
        joins.unlinked()
                .forEach(profile ->
                        query.lines.add("-- %s is not joined: no column of it looks like a key into the others"
                                .formatted(profile.name())));
        return query.lines;
    }

    private void select() {
        UniqueNames taken = new UniqueNames();
        joins.first().schema().columns().forEach(column -> taken.take(column.name()));
        List<String> fields = new ArrayList<>(List.of(alias(joins.first()) + ".*"));
        for (InferredJoins.JoinStep step : joins.steps()) {
            SampleProfile profile = step.key().right();
            profile.positions()
                    .filter(at -> at != step.key().rightColumn()
                            || profile.schema().columns().size() == 1)
                    .forEach(at -> {
                        String own = profile.column(at).name();
                        String free = taken.take(taken.isTaken(own) ? profile.name() + "_" + own : own);
                        fields.add(column(profile, at) + (free.equals(own) ? "" : " AS " + name(free)));
                    });
        }
        StringBuilder line = new StringBuilder("SELECT ").append(fields.get(0));
        for (String field : fields.subList(1, fields.size())) {
            line.append(',');
            if (line.length() + field.length() > WIDTH) {
                lines.add(line.toString());
                line = new StringBuilder(" ");
            }
            line.append(' ').append(field);
        }
        lines.add(line.toString());
    }

    private void join(InferredJoins.JoinStep step) {
        KeyGuess key = step.key();
        SampleProfile right = key.right();
        String asOf = isTemporal(step) ? " FOR SYSTEM_TIME AS OF %s AS".formatted(time(joins.first())) : "";
        lines.add("LEFT JOIN %s%s %s".formatted(name(right.name()), asOf, alias(right)));
        lines.add("  ON %s  -- %s"
                .formatted(
                        equality(key),
                        key.overlap() == 0
                                ? "guessed by name; no value was seen in both"
                                : "a guess: %d%% of the values were seen in both"
                                        .formatted((int) Math.ceil(100 * key.overlap()))));
        if (step instanceof InferredJoins.ByTime timed) {
            lines.add("  AND " + bound(time(key.left()), time(right), timed.gaps()));
        }
    }

    private boolean isTemporal(InferredJoins.JoinStep step) {
        return step instanceof InferredJoins.ToTable table
                && table.key().right().changeEvents()
                && table.key().right().primaryKey().size() <= 1
                && table.tableKey() == table.key().rightColumn()
                && joins.first().time().isPresent()
                && !joins.needsRetention();
    }

    /** Writes the join condition. Any cast goes on the left side, so that a table's key stays a bare column. */
    private String equality(KeyGuess key) {
        Type rightType = key.right().column(key.rightColumn()).type();
        String left = column(key.left(), key.leftColumn());
        boolean sameType = key.left().column(key.leftColumn()).type() == rightType;
        return column(key.right(), key.rightColumn()) + " = "
                + (sameType ? left : "CAST(%s AS %s)".formatted(left, rightType == Type.LONG ? "BIGINT" : "STRING"));
    }

    private static String bound(String left, String right, Optional<TimeDifferences> gaps) {
        Duration before = gaps.map(seen -> RoundedDurations.withMargin(Math.max(0, -seen.leastMicros())))
                .orElse(UNSEEN_BOUND);
        Duration after = gaps.map(seen -> RoundedDurations.withMargin(Math.max(0, seen.greatestMicros())))
                .orElse(UNSEEN_BOUND);
        if (before.isZero() && after.isZero()) {
            return "%s = %s  -- the nearest partners had the same time".formatted(right, left);
        }
        return "%s BETWEEN %s AND %s  -- %s"
                .formatted(
                        right,
                        left + shift(" - ", before),
                        left + shift(" + ", after),
                        gaps.map(seen -> "the nearest partners were %s to %s apart"
                                        .formatted(
                                                RoundedDurations.measured(seen.leastMicros()),
                                                RoundedDurations.measured(seen.greatestMicros())))
                                .orElse("a guess: no partners were seen"));
    }

    /** Writes an offset as an SQL interval. The span has been rounded, so it has a single unit. */
    private static String shift(String sign, Duration span) {
        return span.isZero()
                ? ""
                : sign
                        + Durations.spell(span)
                                .toUpperCase(Locale.ROOT)
                                .replaceFirst("(\\d+) (\\w+?)S?$", "INTERVAL '$1' $2");
    }

    private String time(SampleProfile profile) {
        return column(profile, profile.time().orElseThrow());
    }

    private String column(SampleProfile profile, int position) {
        return alias(profile) + "." + name(profile.column(position).name());
    }

    private String alias(SampleProfile profile) {
        return requireNonNull(aliases.get(profile.name()));
    }

    private static String name(String name) {
        return name.matches("[A-Za-z_]\\w*") && !isReserved(name) ? name : "`" + name.replace("`", "``") + "`";
    }

    /** Whether the word is reserved. It asks the planner, so that there is no second list of keywords. */
    private static boolean isReserved(String word) {
        Source source = new Source(
                word,
                Schema.of(List.of(Column.of(word, Type.LONG))),
                OptionalInt.empty(),
                null,
                null,
                Duration.ZERO,
                null);
        try {
            QueryPlanner.plan("SELECT t.%1$s AS %1$s FROM %1$s t".formatted(word), List.of(source), List.of(), null);
            return false;
        } catch (QueryError e) {
            return true;
        }
    }
}
