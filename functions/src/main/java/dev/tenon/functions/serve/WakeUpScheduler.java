package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.time.Times;
import dev.tenon.engine.Engine;
import dev.tenon.engine.WakeSchedule;
import dev.tenon.formats.cloudevents.AlarmEvents;
import dev.tenon.state.Clock;
import dev.tenon.state.header.Alarms;
import dev.tenon.tools.sink.EventPoster;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Sees to it that a pipeline which may be scaled to zero has a pod when something falls due. */
final class WakeUpScheduler {
    /** Events that come together change what is due, and an alarm cannot be taken back. */
    private static final long SETTLE_MICROS = 10_000_000;

    private static final long STOP_MICROS = 3_000_000;

    /**
     * What the pipelines of a process share.
     *
     * @param broker empty until the pod has a SinkBinding
     */
    record Means(
            Duration pingPeriod,
            KeepAlive keepAlive,
            Optional<EventPoster> broker,
            Clock clock,
            Executor workers,
            Consumer<String> notices) {}

    private final Engine engine;
    private final Means means;
    private volatile long wantsAlarmSince = Times.END;
    private volatile boolean hasReported;

    WakeUpScheduler(Engine engine, Means means) {
        this.engine = engine;
        this.means = means;
    }

    /** For after each tick. It blocks on the store, but not on the network. */
    void step() {
        WakeSchedule wakeSchedule = engine.wakeSchedule(means.pingPeriod());
        Alarms.Plan plan = wakeSchedule.plan();
        long now = means.clock().nowMicros();
        wantsAlarmSince = plan.alarm() == null ? Times.END : Math.min(wantsAlarmSince, now);
        if (plan.staysUp()) {
            stayUp(true);
        }
        if (plan.alarm() != null && now - wantsAlarmSince >= SETTLE_MICROS) {
            CompletableFuture<Void> unused = send(plan.alarm());
        }
    }

    void stayUp(boolean isReady) {
        means.keepAlive().stayUp(isReady);
    }

    /** For a pod that is stopping. Unless all is arranged, a request has Knative start another; failing that, an alarm. */
    void handOver() {
        WakeSchedule wakeSchedule = engine.wakeSchedule(means.pingPeriod());
        Alarms.Plan plan = wakeSchedule.plan();
        if ((plan.staysUp() || plan.alarm() != null)
                && !briefly(means.keepAlive().call(false)).orElse(false)
                && wakeSchedule.alarms().areTrusted()) {
            briefly(send(plan.alarm() == null ? Alarms.SHORTEST : plan.alarm()));
        }
    }

    private <T> Optional<T> briefly(CompletableFuture<T> call) {
        try {
            return Optional.ofNullable(means.clock().await(call, STOP_MICROS));
        } catch (ExecutionException | TimeoutException unfinished) {
            return Optional.empty();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }

    /** The alarm is stored before it is posted, and relied on only once the broker's answer is stored too. */
    private CompletableFuture<Void> send(Duration delay) {
        Optional<Alarms.Alarm> begun =
                means.broker().isEmpty() ? Optional.empty() : engine.changeAlarms(alarms -> alarms.begin(delay));
        if (begun.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return means.broker()
                .orElseThrow()
                .post(AlarmEvents.headers(engine.pipeline().name(), begun.get()), "{}".getBytes(UTF_8))
                .handle((status, thrown) -> thrown != null
                        ? EventPoster.describe(thrown)
                        : status / 100 == 2 ? "" : "the answer was " + status)
                .thenAcceptAsync(problem -> answered(begun.get(), problem), means.workers());
    }

    /** The problem is empty if the broker has accepted the alarm. */
    private void answered(Alarms.Alarm alarm, String problem) {
        if (!problem.isEmpty() && !hasReported) {
            means.notices()
                    .accept(
                            "the Broker did not take an alarm of %s (%s); until it does, a pod stays up while something is due"
                                    .formatted(engine.pipeline().name(), problem));
        }
        hasReported = !problem.isEmpty();
        engine.changeAlarms(alarms -> {
            alarms.sent(alarm, problem.isEmpty());
            return true;
        });
    }
}
