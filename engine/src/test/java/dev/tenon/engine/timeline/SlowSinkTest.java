package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.state.Backend;
import dev.tenon.state.ForwardingStore;
import dev.tenon.state.Store;
import dev.tenon.testkit.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A sink that takes longer than a claim lasts. */
class SlowSinkTest {
    @Test
    void aPageStaysClaimedUntilTheSinkAnswers() {
        Timeline other = Timeline.on(Backend.MEMORY, Queries.file(Queries.LEFT_JOIN));
        Pipeline pipeline = other.engine.pipeline();
        AtomicLong extendedAt = new AtomicLong();
        Store watched = new ForwardingStore(other.store) {
            @Override
            public void extendClaims(List<Long> sequences, long claimMicros) {
                long now = other.clock.nowMicros();
                super.extendClaims(sequences, claimMicros);
                extendedAt.set(now);
            }
        };
        CompletableFuture<Sink.Delivery> answer = new CompletableFuture<>();
        Engine sender = new Engine(
                pipeline, watched, (sequence, outputs) -> answer, other.clock, EngineSettings.DEFAULT, Runnable::run);
        CompletableFuture<Void> sent =
                sender.ingest(List.of(row("a1", 0).to(pipeline), row("b1", 0).to(pipeline)));

        other.after(4);
        Await.until("the claim is extended", () -> extendedAt.get() == other.clock.nowMicros());
        other.after(4).send(row("a1", 0)).expectNothing();
        answer.complete(Sink.Delivery.ACCEPTED);
        sent.join();
        other.after(60).tick().expectNothing();
    }
}
