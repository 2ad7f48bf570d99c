package dev.tenon.functions.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.Stores;
import dev.tenon.tools.wiring.Connectors;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.Workers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class CoordinatorTest {
    private static final String FILE = """
            name: shop
            sources:
              orders: {columns: {id: string}}
            query: SELECT id FROM orders
            """;

    @Test
    void aTickThatThrowsAnErrorIsReportedAndTheNextOneRuns() {
        AtomicBoolean isBroken = new AtomicBoolean();
        Stores stores = new MemoryStores(Clock.SYSTEM);
        Clock breaking = new Clock() {
            @Override
            public long nowMicros() {
                if (isBroken.get()) {
                    throw new StackOverflowError("too deep");
                }
                return Clock.SYSTEM.nowMicros();
            }

            @Override
            public void sleep(long micros) {
                Clock.SYSTEM.sleep(micros);
            }
        };
        Pipeline pipeline = PipelineFile.parse("p.yaml", FILE, Map.of(), Connectors.kinds());
        Sink sink = (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        Engine engine = new Engine(pipeline, stores.of("shop"), sink, breaking, EngineSettings.DEFAULT, Runnable::run);
        List<String> warnings = new CopyOnWriteArrayList<>();

        try (Coordinator coordinator =
                new Coordinator(List.of(engine), stores, Platform.system(Workers::newVertx), warnings::add)) {
            isBroken.set(true);
            assertThat(coordinator.tickOnTimer(engine)).failsWithin(Duration.ofSeconds(30));
            assertThat(warnings).singleElement().asString().contains("a tick of shop did not finish", "too deep");

            isBroken.set(false);
            assertThat(coordinator.tickOnTimer(engine)).succeedsWithin(Duration.ofSeconds(30));
        }
    }
}
