package dev.tenon.blackbox.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.testkit.RedisServer;
import java.time.Duration;
import java.util.function.Predicate;

/** Tenon's own processes end, and its sink fails. */
final class ProcessFaults {
    private static final int OUTBOX_BYTES = Form.ORDERS_A_ROUND << 10;

    private ProcessFaults() {}

    static void kills(Stage stage) {
        String redis = stage.own(RedisServer.start()).url();
        Replica survivor = stage.serve(redis, "--role", "join");
        Replica victim = stage.serve(redis, "--role", "join");
        Replica coordinator = stage.serve(redis, "--role", "coordinator", "--tick-every", "100ms");
        stage.startTraffic(survivor, victim);
        Form.repeat(() -> {
            victim.kill();
            stage.awaitProgress();
            victim.restart();
            stage.awaitProgress();

            coordinator.kill();
            stage.traffic().awaitRounds();
            coordinator.restart();
            stage.awaitProgress();
        });
        victim.process().terminate().expectSuccess();
        stage.awaitProgress();
        stage.finish();
        coordinator.process().terminate().expectSuccess();
        stage.expectBatchResult(stage.sunk(), row -> true);
    }

    static void sinkFails(Stage stage) {
        Predicate<String> isWelcome = row -> !row.matches("o\\d*13 .*");
        Runnable sinkIsUp = () -> stage.sink.answer(
                event -> isWelcome.test(Json.brief(event.data(), "order_id", "payment_id")) ? 202 : 422);
        sinkIsUp.run();
        String redis = stage.own(RedisServer.start()).url();
        stage.startTraffic(stage.serve(redis, "--max-outbox", Form.ORDERS_A_ROUND + "KB"));

        stage.sink.answer(503);
        stage.senders.awaitRefusal("the outbox is full");
        Form.endure(Duration.ofMinutes(1));
        stage.sink.answer(event -> {
            throw new IllegalStateException("the sink hangs up with no answer");
        });
        Form.endure(Duration.ofMinutes(2));
        stage.senders.awaitRefusal("the outbox is full");
        // The commit that crosses the limit is whole.
        assertThat(stage.status().at("/outbox/bytes").asLong()).isBetween(OUTBOX_BYTES - 1L, 3L * OUTBOX_BYTES);

        sinkIsUp.run();
        stage.awaitProgress();
        stage.finish();
        int refused = stage.expectBatchResult(stage.sunk(), isWelcome);
        assertThat(refused).isPositive();
        assertThat(Json.brief(stage.status().required("outbox"), "bytes", "setAside"))
                .isEqualTo("0 " + refused);
    }
}
