package dev.tenon.functions.status;

import dev.tenon.engine.measure.Report;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Times;
import dev.tenon.join.value.Durations;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/** What a report's figures mean, in words that the command line and the page share. */
final class Sentences {
    /** A watermark that trails by less than this is taken to be on its way. */
    private static final long STALL_MICROS = TimeUnit.MINUTES.toMicros(1);

    private Sentences() {}

    /** Why the watermark is where it is and, if that looks like a stall, what to do. Empty if it waits for nothing. */
    static List<String> waiting(Report report) {
        return Optional.ofNullable(report.status().waitingFor())
                .flatMap(report.pipeline()::feed)
                .map(feed -> waiting(report, feed))
                .orElse(List.of());
    }

    private static List<String> waiting(Report report, Feed feed) {
        Report.FeedFigures figures = report.feed(feed);
        String name = feed.name();
        if (!report.status().feed(feed).ready()) {
            return List.of("the snapshot of " + name + " is not complete, and rows wait for it");
        }
        if (figures.unread().orElse(0) > 0) {
            return List.of("%s has %s still to be read"
                    .formatted(name, Figures.count(figures.unread().getAsLong(), "record")));
        }
        if (figures.newestMicros().isEmpty()) {
            return List.of(
                    "%s has had no %s yet".formatted(name, feed instanceof Table ? "change or heartbeat" : "row"),
                    fix(feed));
        }
        long newest = figures.newestMicros().getAsLong();
        long due = newest - Times.micros(feed.watermark());
        if (due - report.status().watermarkMicros().orElse(Times.BEGINNING) > STALL_MICROS) {
            return List.of(
                    "the rows of %s allow a watermark of %s, which no tick has set yet"
                            .formatted(name, Figures.time(due)),
                    "if that lasts, check that a coordinator runs and gets its ticks, and how long its --redelivery-window is");
        }
        String facts = "%s has got to %s, and last delivered %s ago"
                .formatted(
                        name,
                        Figures.time(newest),
                        Figures.span(report.since(figures.deliveredMicros()).orElse(0)));
        ToLongFunction<Feed> lead = other -> report.feed(other).newestMicros().orElse(Times.BEGINNING) - newest;
        return report.pipeline().sources().stream()
                .filter(other -> lead.applyAsLong(other) > STALL_MICROS + Times.micros(other.watermark()))
                .max(Comparator.comparingLong(lead))
                .map(other -> List.of(
                        "%s; %s is %s ahead of it"
                                .formatted(facts, other.name(), Figures.span(lead.applyAsLong(other))),
                        fix(feed)))
                .orElse(List.of(facts));
    }

    private static String fix(Feed feed) {
        Duration idle = feed.idle();
        return idle == null
                ? "check what sends %s; if it is often this quiet, give it a line such as idle: 2m"
                        .formatted(feed.name())
                : "check what sends %s; the watermark goes on without it once it has been quiet for %s"
                        .formatted(feed.name(), Durations.format(idle));
    }

    static String advice(Report.Advice advice) {
        String kept = "a watermark of %s would have kept %s of rows"
                .formatted(
                        Durations.format(Durations.ofMicros(advice.watermarkMicros())), Figures.percent(advice.kept()));
        if (advice.stateGrowth().isEmpty()) {
            return kept;
        }
        long percent = Math.round(advice.stateGrowth().getAsDouble() * 100);
        return percent == 0
                ? kept + ", for about the same state"
                : "%s, for %s%% %s state"
                        .formatted(kept, Figures.count(Math.abs(percent)), percent > 0 ? "more" : "less");
    }

    static String matchRate(Report.JoinFigures join) {
        if (join.matchRate().isEmpty()) {
            return "no match yet";
        }
        double rate = join.matchRate().getAsDouble();
        return join.countsUnmatched() || rate <= 1
                ? Figures.percent(rate) + " matched"
                : String.format(Locale.ROOT, "%.2f matches a left row", rate);
    }
}
