package dev.tenon.engine.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Status;
import dev.tenon.engine.WakeSchedule;
import dev.tenon.engine.measure.Report;
import dev.tenon.engine.measure.Trend;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.Alarms;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class RetryPolicyTest implements Clock, Engine, RetryPolicy.Listener {
    private final RetryPolicy retries = new RetryPolicy(this, this, Duration.ofSeconds(10), this);
    private long nowMicros;
    private long results;
    private int stalls;

    @Test
    void aRefusalThatLastsIsToldOnceAndThenThrown() {
        assertThatThrownBy(() -> retries.call(() -> refuse(Refusal.Reason.STATE_UNREACHABLE)))
                .isInstanceOf(Refusal.class);

        assertThat(nowMicros).isBetween(10_000_000L, 11_000_000L);
        assertThat(stalls).isOne();
    }

    @Test
    void aStoppedPipelineIsNotWaitedFor() {
        assertThatThrownBy(() -> retries.call(() -> refuse(Refusal.Reason.STOPPED)))
                .isInstanceOf(Refusal.class);

        assertThat(nowMicros).isZero();
    }

    @Test
    void workThatGetsOnMayTakeLongerThanTheLimit() {
        String outcome = retries.call(() -> {
            nowMicros += 2_000_000;
            return ++results < 30 ? refuse(Refusal.Reason.BUSY) : "done";
        });

        assertThat(outcome).isEqualTo("done");
        assertThat(stalls).isZero();
    }

    private static String refuse(Refusal.Reason reason) {
        throw new Refusal(reason, "not now");
    }

    @Override
    public long nowMicros() {
        return nowMicros;
    }

    @Override
    public void sleep(long micros) {
        nowMicros += micros;
    }

    @Override
    public void beforeRetry() {}

    @Override
    public void stalled(Refusal refusal) {
        stalls++;
    }

    @Override
    public void watch(Feed feed, Backlog backlog) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Report report() {
        throw new UnsupportedOperationException();
    }

    @Override
    public <T> T read(Function<Store, T> reader) {
        throw new UnsupportedOperationException();
    }

    @Override
    public List<Trend.Point> trend() {
        throw new UnsupportedOperationException();
    }

    @Override
    public WakeSchedule wakeSchedule(Duration pingPeriod) {
        throw new UnsupportedOperationException();
    }

    @Override
    public <T> T changeAlarms(Function<Alarms, T> change) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Status status() {
        return new Status(
                "p",
                OptionalLong.empty(),
                null,
                null,
                0,
                0,
                results,
                0,
                0,
                0,
                0,
                0,
                null,
                null,
                List.of(),
                Map.of(),
                Map.of(),
                List.of(),
                0,
                Map.of(),
                List.of(),
                null);
    }

    @Override
    public Pipeline pipeline() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void open(Function<Feed, From> origins) {}

    @Override
    public Lease lease(String name) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> ingest(List<Input> inputs) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Void> submit(List<Input> inputs) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void tick(Duration timeLimit) {}
}
