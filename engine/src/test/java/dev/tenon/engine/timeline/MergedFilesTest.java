package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Input;
import dev.tenon.engine.run.AlignedInputs;
import dev.tenon.engine.run.BoundedReader;
import dev.tenon.engine.run.RetryPolicy;
import dev.tenon.engine.run.RunDriver;
import dev.tenon.state.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** The engine under the driver of a run over files. */
class MergedFilesTest extends UnshardedAndSharded {
    @Test
    void aFileThatWaitsForItsTurnIsNotIdle() throws IOException {
        Timeline timeline = timeline(idleAfter("5s", file(LEFT_JOIN)));
        Pipeline pipeline = timeline.engine.pipeline();
        List<BoundedReader> files = List.of(
                reader(pipeline, "a", 10_000, line -> row("a" + line, 5)),
                reader(pipeline, "b", 20_000, line -> row("b" + line, 0).key(2L)));
        RetryPolicy retries = new RetryPolicy(timeline.engine::status, timeline.clock, Duration.ZERO, new Impatient());
        try (AlignedInputs merge = new AlignedInputs(pipeline, files, timeline.clock)) {
            new RunDriver(timeline.engine, timeline.clock, retries, () -> timeline.after(60)).read(merge);
        }
        timeline.expectCounts("a", 10_000, 0, 0, 0).expectStateRows(0);
    }

    private static BoundedReader reader(Pipeline pipeline, String feed, int lines, IntFunction<Event.StreamRow> rowOn) {
        return new BoundedReader() {
            private int line;

            @Override
            public Feed feed() {
                return pipeline.feed(feed).orElseThrow();
            }

            @Override
            public Input next() {
                return ++line > lines ? null : rowOn.apply(line).onLine(line).to(pipeline);
            }

            @Override
            public void close() {}
        };
    }

    private static final class Impatient implements RetryPolicy.Listener {
        @Override
        public void beforeRetry() {
            throw new AssertionError("nothing is refused here");
        }

        @Override
        public void stalled(Refusal refusal) {
            throw new AssertionError("nothing is refused here");
        }
    }
}
