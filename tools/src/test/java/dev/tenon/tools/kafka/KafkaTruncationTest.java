package dev.tenon.tools.kafka;

import static dev.tenon.tools.kafka.Replica.REDIS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import dev.tenon.state.header.LastRecord;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A log that was truncated and has grown again. The shared broker cannot lose records, so the state is told of others. */
class KafkaTruncationTest {
    private static final String CAUSE = "has other records than those that were read up to offset 2";

    private final TestTopic topic = TestTopic.create(1).put(0, 1, "one");
    private final Split split = new Split(topic.name() + "-0", false);
    private Desk desk;

    @BeforeEach
    void openDesk(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @ParameterizedTest
    @CsvSource({"1, 3, 0, false", "2, 0, 1, false", "1, 3, 0, true"})
    void aSourceStopsAtAnotherEpochOrTimestamp(int shards, int epoch, long millisOff, boolean isRemoved) {
        writeSource(shards);
        Engine engine = readTheFirst();
        topic.put(0, 2, "new").put(0, 3, "newer");
        long millis = TestTopic.BROKER.read(topic.name()).get(1).timestamp() + millisOff;
        advance(engine, new LastRecord(1, 2, OptionalInt.of(epoch), millis));
        if (isRemoved) {
            topic.deleteBefore(0, 2);
        }
        try (Replica replica = start()) {
            assertThat(replica.awaitFailure()).contains(CAUSE, "unclean leader election", "tenon reset");
        }
    }

    @Test
    void anOffsetAloneIsAdoptedAndItsRecordMayGo() {
        writeSource(1);
        Engine engine = readTheFirst();
        topic.put(0, 2, "read before");
        desk.tenon("reset @p.yaml --source s --yes" + REDIS).succeeded();
        engine.ingest(List.of(new Input.Advance(feed(engine), split, 2))).join();
        try (Replica replica = start()) {
            replica.await(
                    "it is adopted",
                    status -> !status.feed(feed(engine)).lastRecords().isEmpty());
            long millis = TestTopic.BROKER.read(topic.name()).get(1).timestamp();
            assertThat(stored(engine).lastRecords()).containsValue(new LastRecord(1, 2, OptionalInt.of(0), millis));
        }
        topic.put(0, 3, "three").deleteBefore(0, 2);
        assertThat(desk.tenon("run @p.yaml --available-now" + REDIS).succeeded().lines())
                .containsExactly("{\"id\":3}");
    }

    @Test
    void aTableIsLoadedAgain() {
        desk.write("p.yaml", Replica.lookup(topic.from()));
        Engine engine;
        try (Replica replica = start().awaitLoad(1)) {
            engine = replica.engine;
        }
        topic.put(0, 2, "new");
        advance(engine, new LastRecord(1, 2, OptionalInt.of(0), 5));
        try (Replica replica = start().awaitLoad(2)) {
            assertThat(replica.ask(1, 2)).containsExactlyInAnyOrder("1 one", "2 new");
            assertThat(replica.log()).contains("t is loaded again", CAUSE);
        }
    }

    private void writeSource(int shards) {
        desk.write("p.yaml", """
                name: %s
                sources:
                  s: {columns: {id: long}, from: %s}
                query: SELECT id FROM s
                shards: %d
                """.formatted(topic.name(), topic.from(), shards));
    }

    private Replica start() {
        return new Replica(desk.pipeline("p.yaml"));
    }

    private Engine readTheFirst() {
        try (Replica replica = start()) {
            replica.await(
                    "its last record is stored",
                    status -> !stored(replica.engine).lastRecords().isEmpty());
            return replica.engine;
        }
    }

    private void advance(Engine engine, LastRecord last) {
        engine.ingest(List.of(new Input.Advance(feed(engine), split, last.nextOffset(), last)))
                .join();
    }

    private static Status.FeedStatus stored(Engine engine) {
        return engine.status().feed(feed(engine));
    }

    private static Feed feed(Engine engine) {
        return engine.pipeline().feed("t").or(() -> engine.pipeline().feed("s")).orElseThrow();
    }
}
