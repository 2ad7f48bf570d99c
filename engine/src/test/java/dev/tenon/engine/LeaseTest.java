package dev.tenon.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LeaseTest {
    private static final Duration LONG = Duration.ofHours(1);

    private Pipeline pipeline;

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 1", "false, 3", "true, 3"})
    void aHolderThatWasReplacedCanChangeNothing(boolean onRedis, int shards) {
        pipeline = PipelineFile.parse(
                "p.yaml",
                "{name: lease-%d, shards: %<d, sources: {o: {columns: {n: long}}}, query: SELECT n FROM o}"
                        .formatted(shards),
                Map.of());
        try (Stores stores =
                onRedis ? RedisStores.connect(RedisServer.shared().url()) : new MemoryStores(Clock.SYSTEM)) {
            Engine one = replica(stores);
            Engine other = replica(stores);
            Lease stale = one.lease("db");
            Lease next = other.lease("db");
            assertThat(stale.hold(LONG)).isTrue();
            stale.ingest(row("a"), Map.of("offset", "1")).join();
            assertThat(next.hold(LONG)).isFalse();
            assertThat(other.lease("another").hold(LONG)).isTrue();

            assertThat(stale.hold(Duration.ZERO)).isTrue();
            // Each replica reckons Redis's clock to the millisecond, so two may differ by one.
            Await.until("the lease has run out", () -> next.hold(LONG));
            assertThatThrownBy(
                            () -> stale.ingest(row("b"), Map.of("offset", "2")).join())
                    .isInstanceOf(Lease.Lost.class);
            assertThatThrownBy(
                            () -> stale.ingest(List.of(), Map.of("offset", "2")).join())
                    .isInstanceOf(Lease.Lost.class);
            stale.release();
            assertThat(one.lease("db").hold(LONG)).isFalse();
            assertThat(next.checkpoint()).isEqualTo(Map.of("offset", "1"));
            assertThat(other.status().results()).isOne();

            next.release();
            assertThat(stale.hold(LONG)).as("its place in the log is stale too").isFalse();
            assertThat(one.lease("db").hold(LONG)).isTrue();
        }
    }

    private Engine replica(Stores stores) {
        Sink sink = (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        return new Engine(
                pipeline, stores.of(pipeline.name()), sink, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run);
    }

    private List<Input> row(String id) {
        return List.of(
                new Input.StreamRow(pipeline.sources().get(0), new Origin.Event("test", id), new Object[] {1L}, null));
    }
}
