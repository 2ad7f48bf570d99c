package dev.tenon.tools.status;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.engine.Redelivery;
import dev.tenon.engine.Status;
import dev.tenon.engine.measure.Report;
import dev.tenon.tools.why.Phrases;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/** Explains why the watermark is where it is, and what to do about a stall. It is silent if nothing is awaited. */
record WatermarkDiagnosis(boolean isStalled, List<String> sentences) {
    /** A watermark that trails by less than this is not counted as stalled. */
    private static final long STALL_MICROS = TimeUnit.MINUTES.toMicros(1);

    static WatermarkDiagnosis of(Report report) {
        return Optional.ofNullable(report.status().waitingFor())
                .flatMap(report.pipeline()::feed)
                .map(feed -> of(report, feed))
                .or(() -> ofMisses(report))
                .orElse(moving());
    }

    /**
     * The pipeline's health in one word. It is "failing" with a problem that may pass, or be mended while it runs, and "waiting"
     * if nothing is wrong with Tenon, but input that it needs has not come.
     */
    String health(Status status) {
        if (status.stopped() != null) {
            return "stopped";
        }
        return !status.problems().isEmpty() ? "failing" : isStalled ? "waiting" : "running";
    }

    private static Optional<WatermarkDiagnosis> ofMisses(Report report) {
        for (Table table : report.pipeline().tables()) {
            if (report.status().feed(table).hasWaitingLookups()) {
                String rows = Phrases.count(report.status().table(table).waitingLookups(), "row");
                return Optional.of(moving(
                        "%s found no partner in %s, and wait until it has been read up to their arrival"
                                .formatted(rows, table.name()),
                        "if that lasts, check that a process reads " + table.name()));
            }
        }
        return Optional.empty();
    }

    private static WatermarkDiagnosis of(Report report, Feed feed) {
        Report.FeedFigures figures = report.feed(feed);
        String name = feed.name();
        if (!report.status().feed(feed).ready()) {
            Status.TableStatus table = report.status().table((Table) feed);
            String waits = "the snapshot of " + name + " is not complete, and rows wait for it";
            if (table.snapshotWanted() != null) {
                return stalled(waits, "a new one is to begin, because " + table.snapshotWanted());
            }
            return table.hasOpenSnapshot()
                    ? stalled(
                            waits, "its connector has sent neither the row that is marked as last, nor a change since")
                    : stalled(waits);
        }
        if (figures.unread().orElse(0) > 0) {
            String records = Phrases.count(figures.unread().getAsLong(), "record");
            return moving(name + " has " + records + " still to be read");
        }
        if (figures.newestMicros().isEmpty()) {
            return stalled(
                    name + " has had no " + (feed instanceof Table ? "change or heartbeat" : "row") + " yet",
                    fix(feed));
        }
        long newest = figures.newestMicros().getAsLong();
        long due = newest - Times.micros(feed.watermark());
        long watermark = report.status().watermarkMicros().orElse(Times.BEGINNING);
        Redelivery redelivery = report.status().redelivery();
        if (due - watermark > STALL_MICROS && redelivery != null && redelivery.awaitsMarks()) {
            return moving("the rows of %s allow a watermark of %s, once marks are back from the Broker"
                    .formatted(name, Phrases.time(due)));
        }
        if (due - watermark > STALL_MICROS) {
            return stalled(
                    "the rows of %s allow a watermark of %s, which no tick has set yet"
                            .formatted(name, Phrases.time(due)),
                    "if that lasts, check that a coordinator runs and gets its ticks, and its --redelivery-window");
        }
        String facts = "%s has got to %s, and last delivered %s ago"
                .formatted(
                        name,
                        Phrases.time(newest),
                        StatusFormat.span(
                                report.since(figures.deliveredMicros()).orElse(0)));
        ToLongFunction<Feed> reached =
                other -> report.feed(other).newestMicros().orElse(Times.BEGINNING);
        return report.pipeline().sources().stream()
                .filter(other -> reached.applyAsLong(other) - Times.micros(other.watermark())
                        > Math.max(newest, watermark) + STALL_MICROS)
                .max(Comparator.comparingLong(reached))
                .map(other -> stalled(
                        "%s; %s is %s ahead of it"
                                .formatted(facts, other.name(), StatusFormat.span(reached.applyAsLong(other) - newest)),
                        fix(feed)))
                .orElse(moving(facts));
    }

    private static WatermarkDiagnosis moving(String... sentences) {
        return new WatermarkDiagnosis(false, List.of(sentences));
    }

    private static WatermarkDiagnosis stalled(String... sentences) {
        return new WatermarkDiagnosis(true, List.of(sentences));
    }

    private static String fix(Feed feed) {
        Duration idle = feed.idle();
        return "check what sends " + feed.name() + "; "
                + (idle == null
                        ? "if it is often this quiet, give it a line such as idle: 2m"
                        : "the watermark goes on without it once it has been quiet for " + Durations.format(idle));
    }
}
