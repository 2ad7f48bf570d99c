package dev.tenon.tools.run;

import static dev.tenon.tools.why.Phrases.number;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Status;
import dev.tenon.engine.decode.RedactedReasons;
import dev.tenon.engine.run.ReadStats;
import dev.tenon.tools.cli.Failure;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Names the likely cause when a feed's rows are mostly lost, or its times are not what they seem. */
final class Diagnosis {
    private static final String SEE_REJECTED = "the report of each rejected row gives its reason";
    /** Fewer lost rows than this may be chance, unless they are all that there was. */
    private static final long FEW = 5;
    /** The years 2001 to 2100 in epoch seconds. */
    private static final long FIRST_SECOND = 1_000_000_000L;

    private static final long LAST_SECOND = 4_100_000_000L;

    /** The years 2015 to 2035 as a spreadsheet counts days. */
    private static final long FIRST_SERIAL_DAY = 42_005;

    private static final long LAST_SERIAL_DAY = 49_674;
    private static final long END_OF_1970_MICROS = 365 * Timestamps.MICROS_PER_DAY;
    private static final int SHOWN_FILES = 5;

    private Diagnosis() {}

    /** Returns the warnings that apply to one feed. */
    static List<String> of(ReadStats seen, Status.FeedStatus counts) {
        String name = seen.feed().name();
        long rows = counts.received() - counts.duplicate();
        List<String> warnings = new ArrayList<>();
        // If no row was accepted, verify fails the run with the same reason.
        if (isMost(counts.rejected(), rows) && counts.accepted() > 0) {
            warnings.add("%s OF THE %s ROWS OF %s WERE REJECTED\n  %s"
                    .formatted(number(counts.rejected()), number(rows), name, whyRejected(seen)));
        }
        boolean isMostlyLate = seen.feed() instanceof Source && isMost(counts.late(), rows);
        if (isMostlyLate && seen.disorderMicros() <= Times.micros(seen.feed().watermark())) {
            warnings.add(
                    "%s OF THE %s ROWS OF %s WERE LATE\n  they are behind the watermark that earlier runs reached\n  give %s a watermark that covers how far a new file can lag behind the others"
                            .formatted(number(counts.late()), number(rows), name, name));
        } else if (isMostlyLate) {
            warnings.add(
                    "%s OF THE %s ROWS OF %s WERE LATE\n  its file is not sorted by %s: a row is up to %s behind an earlier one\n  sort the file, or give %s: watermark: %s"
                            .formatted(
                                    number(counts.late()),
                                    number(rows),
                                    name,
                                    timeColumn(seen).name(),
                                    Durations.format(Durations.ofMicros(seen.disorderMicros())),
                                    name,
                                    Durations.format(roundedUp(seen.disorderMicros()))));
        }
        seen.greatestMicros().ifPresent(greatest -> {
            Column time = timeColumn(seen);
            double written = numberOf(greatest, time);
            if (written >= FIRST_SERIAL_DAY && written <= LAST_SERIAL_DAY) {
                warnings.add(
                        "the times of %s end at %s: its numbers were read as %s\n  if they are a spreadsheet's day numbers, format %s as a date there, and save the file again"
                                .formatted(name, Timestamps.print(greatest), unitName(time.epochUnit()), time.name()));
            } else if (greatest < END_OF_1970_MICROS) {
                likelyUnit(greatest, time)
                        .ifPresent(type -> warnings.add("the times of %s end at %s: its numbers were read as %s\n  %s"
                                .formatted(
                                        name,
                                        Timestamps.print(greatest),
                                        unitName(time.epochUnit()),
                                        declare(time, type))));
            }
        });
        return warnings;
    }

    private static boolean isMost(long lost, long rows) {
        return 2 * lost > rows && (lost >= FEW || lost == rows);
    }

    private static String whyRejected(ReadStats seen) {
        if (seen.unreadable() >= Math.max(seen.withoutTime(), seen.tooFarAhead())) {
            return seen.unreadable() > 0
                    ? "the first because " + RedactedReasons.withoutValues(seen.firstReason())
                    : SEE_REJECTED;
        }
        Column time = timeColumn(seen);
        if (seen.withoutTime() > seen.tooFarAhead()) {
            return "they have no %s: check that the column has the name of the file's field, or give it a path"
                    .formatted(time.name());
        }
        long first = seen.firstTooFarAheadMicros();
        return "their times are ahead of the clock, such as %s\n  %s"
                .formatted(
                        Timestamps.print(first),
                        likelyUnit(first, time)
                                .map(type -> declare(time, type))
                                .orElse("if they are right, raise the source's max-ahead"));
    }

    /** The unit in which the number that gave this time would be a time of this century. */
    private static Optional<ChronoUnit> likelyUnit(long micros, Column time) {
        double written = numberOf(micros, time);
        return Stream.of(ChronoUnit.SECONDS, ChronoUnit.MILLIS, ChronoUnit.MICROS, ChronoUnit.NANOS)
                .filter(unit -> unit != time.epochUnit())
                .filter(unit -> {
                    double seconds = written * unit.getDuration().toNanos() / 1e9;
                    return seconds >= FIRST_SECOND && seconds <= LAST_SECOND;
                })
                .findFirst();
    }

    private static double numberOf(long micros, Column time) {
        return micros * 1000.0 / time.epochUnit().getDuration().toNanos();
    }

    private static String declare(Column time, ChronoUnit unit) {
        String type = unit == ChronoUnit.MILLIS
                ? "timestamp"
                : "timestamp(" + unit.name().toLowerCase(Locale.ROOT) + ")";
        return "if they are %s, declare: %s: %s".formatted(unitName(unit), time.name(), type);
    }

    private static String unitName(ChronoUnit unit) {
        return unit == ChronoUnit.SECONDS ? "seconds" : unit.name().toLowerCase(Locale.ROOT) + "econds";
    }

    /** Rounds up to a whole number of the largest unit that fits at least twice. */
    static Duration roundedUp(long micros) {
        for (ChronoUnit unit : List.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES)) {
            if (micros >= 2 * Durations.micros(unit.getDuration())) {
                return unit.getDuration().multipliedBy(-Math.floorDiv(-micros, Durations.micros(unit.getDuration())));
            }
        }
        return Duration.ofSeconds(-Math.floorDiv(-micros, 1_000_000));
    }

    private static Column timeColumn(ReadStats seen) {
        return seen.feed().schema().columns().get(seen.feed().time().orElseThrow());
    }

    /**
     * Fails if a feed had all its rows rejected, or a file lacked a column, since the results would otherwise pass for complete.
     *
     * @param run the counts of the rows that this run is responsible for
     * @param total the counts including earlier scheduled runs, whose rows a table still holds
     * @param absences a message for each file that had some column in none of its records
     */
    static void verify(Pipeline pipeline, Status run, Status total, List<ReadStats> observed, List<String> absences) {
        List<String> faults = new ArrayList<>();
        for (Feed feed : pipeline.feeds()) {
            Status.FeedStatus counts = (feed instanceof Source ? run : total).feed(feed);
            if (counts.accepted() == 0 && counts.rejected() > 0) {
                String why = observed.stream()
                        .filter(seen -> seen.feed().name().equals(feed.name()))
                        .findFirst()
                        .map(Diagnosis::whyRejected)
                        .orElse(Diagnosis.SEE_REJECTED);
                faults.add("no row of %s was accepted\n  %s".formatted(feed.name(), why));
            }
        }
        absences.stream().limit(SHOWN_FILES).forEach(faults::add);
        if (absences.size() > SHOWN_FILES) {
            faults.add("%,d files lack a column in all".formatted(absences.size()));
        }
        if (!faults.isEmpty()) {
            throw Failure.failed(String.join("\n", faults));
        }
    }
}
