package dev.tenon.sql.explain;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Feed;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One join of a plan in plain words: what matches, how long each side is kept, and when rows come out. */
final class JoinNotes {
    private final Plan plan;
    private final Join join;
    private final List<String> notes = new ArrayList<>();

    JoinNotes(Plan plan, Join join) {
        this.plan = plan;
        this.join = join;
        matching();
        keeping();
        output();
    }

    String title() {
        String type = switch (join.type()) {
            case INNER, LEFT, RIGHT, FULL, MARK -> join.type().name();
            case SEMI, ANTI -> "LEFT " + join.type().name();
        };
        return type + " JOIN (" + join.form().getClass().getSimpleName().toLowerCase(Locale.ROOT) + ")";
    }

    List<String> notes() {
        return List.copyOf(notes);
    }

    String key() {
        return KeyPart.text(join.key(), Expr::sql);
    }

    private void matching() {
        notes.add("key: " + key());
        if (join.form() instanceof JoinForm.Interval interval) {
            notes.add("bound: " + bound(interval));
        } else if (join.form() instanceof JoinForm.Window window) {
            notes.add("bound: %s and %s lie in the same window of %s; windows are aligned to the epoch, in UTC"
                    .formatted(
                            column(Side.LEFT, window.leftTime()),
                            column(Side.RIGHT, window.rightTime()),
                            PlanNames.span(window.sizeMicros())));
        } else if (join.form() instanceof JoinForm.Temporal temporal) {
            notes.add("bound: %s as it was at %s".formatted(rows(Side.RIGHT), column(Side.LEFT, temporal.leftTime())));
        }
        String further = Stream.of(join.left().canMatch(), join.right().canMatch(), join.condition())
                .filter(Objects::nonNull)
                .map(Expr::sql)
                .map(sql -> sql.contains(" OR ") ? "(" + sql + ")" : sql)
                .collect(Collectors.joining(" AND "));
        if (!further.isEmpty()) {
            notes.add("condition: " + further);
        }
    }

    private String bound(JoinForm.Interval interval) {
        String left = column(Side.LEFT, interval.leftTime());
        String right = column(Side.RIGHT, interval.rightTime());
        long low = interval.bound().lowMicros();
        long high = interval.bound().highMicros();
        if (low == high) {
            return right + " = " + shifted(left, low);
        }
        return (isStrict(-low) ? shifted(left, low - 1) + " < " : shifted(left, low) + " <= ")
                + right
                + (isStrict(high) ? " < " + shifted(left, high + 1) : " <= " + shifted(left, high));
    }

    private void keeping() {
        if (join.form() instanceof JoinForm.Interval interval) {
            Stream.of(Side.values()).forEach(side -> keepUntil(side, interval.time(side)));
        } else if (join.form() instanceof JoinForm.Window window) {
            Stream.of(Side.values()).forEach(side -> keepForWindow(side, window));
        } else if (join.form() instanceof JoinForm.Retention retention) {
            for (Side side : Side.values()) {
                keep(
                        side,
                        "for %s of wall-clock time after it arrives".formatted(PlanNames.span(retention.keepMicros())));
            }
        } else if (join.form() instanceof JoinForm.Temporal temporal) {
            keep(
                    Side.LEFT,
                    "until the watermark of %s passes %s"
                            .formatted(rightFeed().name(), column(Side.LEFT, temporal.leftTime())));
            notes.add("kept: a version of a row of %s until the watermark passes %s%s; the newest version stays"
                    .formatted(
                            rightFeed().name(),
                            shifted("the next version's time", join.lagMicros(Side.LEFT)),
                            lag(join.lagMicros(Side.LEFT))));
        } else {
            notes.add("kept: all of %s, as it stands; a row of %s waits only until the table is ready"
                    .formatted(rightFeed().name(), rows(Side.LEFT)));
            notes.add(lookupWarning());
        }
    }

    private void keepUntil(Side side, int time) {
        long lagMicros = join.lagMicros(side.other());
        long offset = join.keepMicros(side);
        boolean strict = isStrict(offset);
        long shown = strict ? offset + 1 : offset;
        keep(
                side,
                "until the watermark %s %s: %s%s"
                        .formatted(
                                strict ? "reaches" : "passes",
                                shifted(column(side, time), shown),
                                inAll("about", shown),
                                lag(lagMicros)));
    }

    private void keepForWindow(Side side, JoinForm.Window window) {
        long lagMicros = join.lagMicros(side.other());
        keep(
                side,
                "until the watermark reaches %s: %s%s"
                        .formatted(
                                shifted("the end of its window", roundedUp(lagMicros)),
                                inAll("up to", window.sizeMicros() + roundedUp(lagMicros)),
                                lag(lagMicros)));
    }

    private void keep(Side side, String howLong) {
        notes.add("kept: a row of %s %s%s"
                .formatted(
                        rows(side),
                        howLong,
                        join.type().endsAtFirstMatch(side) ? "; or until its first partner comes" : ""));
        List<Integer> stored = join.input(side).storedColumns();
        if (!stored.isEmpty()) {
            notes.add("stored: "
                    + stored.stream().map(index -> column(side, index)).collect(Collectors.joining(", ")));
        }
    }

    /** How long a row that arrives in order is kept, when all sources keep pace with each other. */
    private String inAll(String roughly, long offsetMicros) {
        long delay = TimeNotes.delayMicros(plan);
        if (offsetMicros + delay <= 0) {
            return "in general, until the next tick";
        }
        return "%s %s of event time".formatted(roughly, PlanNames.span(offsetMicros + delay))
                + (delay == 0 ? "" : ", with the watermark's delay");
    }

    private static String lag(long micros) {
        return micros <= 0
                ? ""
                : ", since an earlier join can hold its partner for %s".formatted(PlanNames.span(roundedUp(micros)));
    }

    private String lookupWarning() {
        OptionalInt first = join.left().node().timeColumns().stream()
                .mapToInt(Integer::intValue)
                .findFirst();
        String time = first.isPresent() ? column(Side.LEFT, first.getAsInt()) : "<the stream's time>";
        return ("warning: if %1$s changes while the pipeline runs, a row of %2$s can outrun the insert that it needs, and miss it;"
                        + " to wait for the table, join on its key with %1$s FOR SYSTEM_TIME AS OF %3$s")
                .formatted(rightFeed().name(), rows(Side.LEFT), time);
    }

    private void output() {
        boolean lookup = join.form() instanceof JoinForm.Lookup;
        String due = lookup ? "at once" : "when it is no longer kept";
        String matchDue = join.form() instanceof JoinForm.Temporal
                ? "at the tick that ends its wait, or at once if that watermark has already passed its row"
                : "at once";
        String match = switch (join.type()) {
            case INNER, LEFT, RIGHT, FULL -> "a match comes out " + matchDue;
            case SEMI -> "a row of %s comes out once, at its first match".formatted(rows(Side.LEFT));
            case MARK ->
                "a row of %s comes out once, at its first match, with TRUE for the test".formatted(rows(Side.LEFT));
            case ANTI -> "a row of %s that has a partner does not come out".formatted(rows(Side.LEFT));
        };
        notes.add("matched: " + match);
        if (!join.type().emitsUnmatched(Side.LEFT) && !join.type().emitsUnmatched(Side.RIGHT)) {
            notes.add("unmatched: a row without a partner does not come out");
        }
        for (Side side : Side.values()) {
            if (join.type().emitsUnmatched(side)) {
                notes.add("unmatched: a row of %s comes out %s%s"
                        .formatted(
                                rows(side),
                                due,
                                join.type() == JoinType.ANTI
                                        ? ""
                                        : join.type() == JoinType.MARK
                                                ? ", with FALSE for the test"
                                                : ", with NULL for " + rows(side.other())));
            }
        }
    }

    /**
     * Names the feeds of a side's rows, as in {@code orders+payments}. A feed that is scanned twice gets its alias too.
     */
    String rows(Side side) {
        return PlanNames.rows(plan, join.input(side).node());
    }

    private Feed rightFeed() {
        return join.scan(Side.RIGHT).feed();
    }

    private String column(Side side, int index) {
        return PlanNames.column(plan, join.input(side).node().columns().get(index));
    }

    private static String shifted(String time, long micros) {
        return micros == 0 ? time : time + (micros < 0 ? " - " : " + ") + PlanNames.span(Math.abs(micros));
    }

    /** Whether a bound was strict. The planner turns "before x" into "at most x minus one microsecond". */
    private static boolean isStrict(long upperBoundMicros) {
        return Math.floorMod(upperBoundMicros, 1000) == 999;
    }

    private static long roundedUp(long micros) {
        return isStrict(micros) ? micros + 1 : micros;
    }
}
