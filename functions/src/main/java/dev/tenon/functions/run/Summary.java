package dev.tenon.functions.run;

import dev.tenon.engine.Output;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.Observed;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.sink.Samples;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.value.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;

/** What a run says at its end: what became of the rows, and what looks wrong. */
record Summary(Pipeline pipeline, Status status, List<Observed> observed, Samples samples) {
    void print(Terminal terminal, Duration elapsed) {
        showSamples(terminal, Output.Kind.LATE, total(Status.FeedStatus::late) - lateChanges(), "late");
        showSamples(terminal, Output.Kind.REJECTED, total(Status.FeedStatus::rejected), "rejected");
        for (Observed feed : observed) {
            Diagnosis.of(feed, status.feed(feed.feed())).forEach(terminal::warn);
        }
        if (status.beforeSnapshot() > 0) {
            terminal.warn(
                    "%s %s older than the snapshot of a table, and got the snapshot's values, not those of their own time"
                            .formatted(
                                    count(status.beforeSnapshot()),
                                    status.beforeSnapshot() == 1 ? "row was" : "rows were"));
        }
        for (Status.Expected each : status.expectations()) {
            if (each.breaches() > 0) {
                terminal.warn("the expectation %s of %s was not met %s"
                        .formatted(
                                each.expectation().name(),
                                each.expectation().subject(),
                                each.breaches() == 1 ? "once" : count(each.breaches()) + " times"));
            }
        }
        if (status.setAside() > 0) {
            terminal.warn(
                    "the sink refused %s outputs for good; they were set aside".formatted(count(status.setAside())));
        }
        terminal.say(line(elapsed));
    }

    /** For a run that others follow. */
    void sayWhatIsKept(Terminal terminal) {
        if (status.stateRows() > 0) {
            terminal.say("%s %s kept for the next run, which must come within %s%s"
                    .formatted(
                            count(status.stateRows()),
                            status.stateRows() == 1 ? "row is" : "rows are",
                            Durations.format(pipeline.abandonAfter()),
                            status.waitingFor() == null ? "" : "; the watermark waits for " + status.waitingFor()));
        }
    }

    private String line(Duration elapsed) {
        // Rows that a resumed run reads again count as duplicates, and were counted the first time.
        long read = total(feed -> feed.received() - feed.duplicate());
        String line = "%s read, %s matched, %s unmatched, %s late, %s rejected"
                .formatted(
                        count(read),
                        count(status.results() - status.unmatched()),
                        count(status.unmatched()),
                        count(total(Status.FeedStatus::late)),
                        count(total(Status.FeedStatus::rejected)));
        long failures = status.expressionFailures();
        if (failures > 0) {
            line += ", " + count(failures) + (failures == 1 ? " expression" : " expressions") + " failed and gave NULL";
        }
        return line + String.format(Locale.ROOT, " in %.1f s", elapsed.toMillis() / 1000.0);
    }

    private void showSamples(Terminal terminal, Output.Kind kind, long rows, String word) {
        List<String> first = samples.first(kind);
        if (!first.isEmpty()) {
            terminal.warn("%s %s %s no part in the join; keep %s with --%s FILE%s\n  %s"
                    .formatted(
                            count(rows),
                            word,
                            rows == 1 ? "row took" : "rows took",
                            rows == 1 ? "it" : "them",
                            word,
                            rows > first.size() ? ". The first " + first.size() + ":" : "",
                            String.join("\n  ", first)));
        }
    }

    /** A table's late change is applied all the same. */
    private long lateChanges() {
        return status.tables().values().stream()
                .mapToLong(Status.FeedStatus::late)
                .sum();
    }

    private long total(ToLongFunction<Status.FeedStatus> figure) {
        return pipeline.feeds().stream().map(status::feed).mapToLong(figure).sum();
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }
}
