package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.time.Times;
import dev.tenon.engine.Engine;
import dev.tenon.engine.WakeSchedule;
import dev.tenon.formats.cloudevents.AlarmEvents;
import dev.tenon.state.Clock;
import dev.tenon.state.header.Alarms;
import dev.tenon.tools.sink.EventPoster;
import dev.tenon.tools.wiring.Workers;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Ensures that a pipeline which may be scaled to zero has a pod when work falls due. */
final class WakeUpScheduler {
    /** The wait before an alarm is sent, since further events change what is due and an alarm cannot be cancelled. */
    private static final long SETTLE_MICROS = 10_000_000;

    private static final long STOP_MICROS = 3_000_000;

    /** What the pipelines of a process share. The Broker is empty until the pod has a SinkBinding. */
    record Shared(
            Duration pingPeriod,
            KeepAlive keepAlive,
            Optional<EventPoster> broker,
            Clock clock,
            Executor workers,
            Consumer<String> notices) {}

    private final Engine engine;
    private final Shared shared;
    private volatile long wantsAlarmSince = Times.END;
    private volatile boolean hasReported;

    WakeUpScheduler(Engine engine, Shared shared) {
        this.engine = engine;
        this.shared = shared;
    }

    /** Keeps the pod up or sends an alarm, as needed after a tick. It blocks on the store, but not on HTTP calls. */
    void step() {
        WakeSchedule schedule = engine.wakeSchedule(shared.pingPeriod());
        Alarms.Plan plan = schedule.plan();
        long now = shared.clock().nowMicros();
        wantsAlarmSince = plan.alarm() == null ? Times.END : Math.min(wantsAlarmSince, now);
        if (plan.staysUp()) {
            stayUp(true);
        }
        if (plan.alarm() != null && now - wantsAlarmSince >= SETTLE_MICROS) {
            CompletableFuture<Void> unused = send(plan.alarm());
        }
    }

    void stayUp(boolean isReady) {
        shared.keepAlive().stayUp(isReady);
    }

    /**
     * Arranges a successor for a pod that is stopping. If a pod or an alarm is still needed, it calls the Service so
     * that Knative starts another pod, and sends an alarm if that fails.
     */
    void handOver() {
        WakeSchedule schedule = engine.wakeSchedule(shared.pingPeriod());
        Alarms.Plan plan = schedule.plan();
        if ((plan.staysUp() || plan.alarm() != null)
                && !Workers.await(shared.clock(), shared.keepAlive().call(false), STOP_MICROS)
                        .orElse(false)
                && schedule.alarms().areTrusted()) {
            Workers.await(shared.clock(), send(plan.alarm() == null ? Alarms.SHORTEST : plan.alarm()), STOP_MICROS);
        }
    }

    /** The alarm is stored before it is posted, and relied on only once the broker's answer is stored too. */
    private CompletableFuture<Void> send(Duration delay) {
        Optional<Alarms.Alarm> begun =
                shared.broker().isEmpty() ? Optional.empty() : engine.changeAlarms(alarms -> alarms.begin(delay));
        if (begun.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        EventPoster broker = shared.broker().orElseThrow();
        return broker.post(AlarmEvents.headers(engine.pipeline().name(), begun.get()), "{}".getBytes(UTF_8))
                .handle((status, thrown) ->
                        thrown != null ? broker.whyFailed(thrown) : status / 100 == 2 ? "" : "the answer was " + status)
                .thenAcceptAsync(problem -> answered(begun.get(), problem), shared.workers());
    }

    /** The problem is empty if the broker has accepted the alarm. */
    private void answered(Alarms.Alarm alarm, String problem) {
        if (!problem.isEmpty() && !hasReported) {
            shared.notices()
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
