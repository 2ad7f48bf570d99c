package dev.tenon.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.state.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AlignedInputsTest {
    private static final long NOW = 1_000_000;
    private static final Clock CLOCK = new Clock() {
        @Override
        public long nowMicros() {
            return NOW;
        }

        @Override
        public void sleep(long micros) {}
    };
    private static final Schema SCHEMA = Schema.of(List.of(Column.of("ts", Type.TIMESTAMP)));

    @Test
    void tablesComeFirstAndThenTheSourceThatIsFurthestBehind() throws IOException {
        Feed table = new Table("t", SCHEMA, List.of(0), OptionalInt.empty(), Duration.ZERO, null, null);
        AlignedInputs merge = new AlignedInputs(
                List.of(new Script(timed("a"), 1, 2, 3, 50), new Script(timed("b"), 10, 20, 60), new Script(table, 99)),
                0,
                CLOCK);

        assertThat(words(merge.take()))
                .containsExactly("t99", "t end", "b10", "a1", "a2", "a3", "a50", "b20", "b60", "a end", "b end");
        assertThat(merge.isFinished()).isTrue();
    }

    @Test
    void sourcesWithoutTimeTakeTurns() throws IOException {
        AlignedInputs merge =
                new AlignedInputs(List.of(new Script(untimed("a"), 1, 2), new Script(untimed("b"), 8, 9)), 0, CLOCK);

        assertThat(words(merge.take())).startsWith("b8", "a1", "b9", "a2");
    }

    @Test
    void aRowFromTheFutureDoesNotPutItsFileLast() throws IOException {
        AlignedInputs merge = new AlignedInputs(
                List.of(new Script(timed("a"), NOW + 1, 1, 30), new Script(timed("b"), 10, 20)), 0, CLOCK);

        assertThat(words(merge.take())).containsSubsequence("a1", "a30", "b20");
        assertThat(merge.observed().get(0).tooFarAhead()).isOne();
    }

    @Test
    void whileAPipeIsQuietTheOthersAreReadAsFarAsItsPartnersLie() throws IOException {
        Script pipe = new Script(timed("p"), 10);
        pipe.staysOpen = true;
        AlignedInputs merge = new AlignedInputs(List.of(pipe, new Script(timed("f"), 11, 15, 16, 17)), 5, CLOCK);

        assertThat(words(merge.take())).containsExactlyInAnyOrder("p10", "f11", "f15", "f16");
        assertThat(merge.take()).isEmpty();
        pipe.staysOpen = false;
        assertThat(words(merge.take())).containsExactly("p end", "f17", "f end");
    }

    @Test
    void aBatchIsBoundedAndDisorderIsMeasured() throws IOException {
        long[] times = LongStream.range(0, AlignedInputs.BATCH_INPUTS + 1)
                .map(n -> n == 100 ? 92 : n)
                .toArray();
        AlignedInputs merge = new AlignedInputs(List.of(new Script(timed("a"), times)), 0, CLOCK);

        assertThat(merge.take()).hasSize(AlignedInputs.BATCH_INPUTS);
        assertThat(words(merge.take())).containsExactly("a" + AlignedInputs.BATCH_INPUTS, "a end");
        assertThat(merge.observed().get(0).disorderMicros()).isEqualTo(7);
    }

    private static Source timed(String name) {
        return new Source(name, SCHEMA, OptionalInt.of(0), Duration.ZERO, null, Duration.ZERO, null);
    }

    private static Source untimed(String name) {
        return new Source(name, SCHEMA, OptionalInt.empty(), null, null, Duration.ZERO, null);
    }

    private static List<String> words(List<Input> batch) {
        return batch.stream()
                .map(input -> input.feed().name()
                        + (input instanceof Input.StreamRow row
                                ? row.values()[0]
                                : input instanceof Input.Unreadable bad ? bad.raw() : " end"))
                .toList();
    }

    private static final class Script implements BoundedReader {
        private final Feed feed;
        private final long[] times;
        private int next;
        boolean staysOpen;

        Script(Feed feed, long... times) {
            this.feed = feed;
            this.times = times;
        }

        @Override
        public Feed feed() {
            return feed;
        }

        @Override
        public boolean ready() {
            return next < times.length || !staysOpen;
        }

        @Override
        public Input next() {
            if (next == times.length) {
                return null;
            }
            Origin origin = new Origin.Offset(new Split("file", true), next);
            long time = times[next++];
            return feed instanceof Source source
                    ? new Input.StreamRow(source, origin, new Object[] {time}, null)
                    : new Input.Unreadable(feed, origin, "", Long.toString(time));
        }

        @Override
        public void close() {}
    }
}
