package dev.tenon.functions.serve;

import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.AlarmEvents;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.sink.EventPoster;
import dev.tenon.tools.wiring.Platform;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The {@link PipelineCoordinator} of each pipeline that a process serves, and the alarms that come back to them. */
final class PipelineCoordinators implements AutoCloseable {
    private final Collection<Engine> engines;
    private final Executor workers;
    private final Optional<WakeUpScheduler.Means> means;
    private final Map<Engine, PipelineCoordinator> pipelineCoordinators = new LinkedHashMap<>();

    PipelineCoordinators(
            Collection<Engine> engines, TickSchedule timing, MarkEvents marks, Platform platform, Terminal terminal) {
        this.engines = engines;
        this.workers = platform.pool("duty");
        this.means = timing.sleepsFor().map(period -> means(period, platform, terminal));
        for (Engine engine : timing.byLease() ? engines : List.<Engine>of()) {
            Optional<WakeUpScheduler> wakeUps = means.map(shared -> new WakeUpScheduler(engine, shared));
            pipelineCoordinators.put(
                    engine,
                    new PipelineCoordinator(
                            engine, timing.tickEvery().orElseThrow(), wakeUps, marks, platform.clock(), workers));
        }
    }

    private WakeUpScheduler.Means means(Duration pingPeriod, Platform platform, Terminal terminal) {
        Optional<EventPoster> broker = EventPoster.toBroker(terminal, platform);
        KeepAlive keepAlive = new KeepAlive(
                terminal.variable("K_SERVICE")
                        .flatMap(service -> broker.flatMap(poster -> KeepAlive.addressOf(service, poster.address()))),
                platform,
                terminal::warn);
        return new WakeUpScheduler.Means(pingPeriod, keepAlive, broker, platform.clock(), workers, terminal::say);
    }

    /** Steps each pipeline's coordinator. The timer calls it, and it does not block. */
    void step(Coordinator coordinator) {
        pipelineCoordinators.forEach(
                (engine, pipelineCoordinator) -> pipelineCoordinator.step(() -> coordinator.tickOnTimer(engine)));
    }

    /** Keeps the pod up. Call it while the store is unreachable, since nobody can tell what is due then. */
    void stayUp() {
        means.ifPresent(shared -> shared.keepAlive().stayUp(false));
    }

    /** Stores that an alarm has arrived. An alarm for a pipeline that is not served here is ignored. */
    CompletableFuture<Void> rang(Event event) {
        return CompletableFuture.runAsync(() -> engines.forEach(engine -> rang(engine, event)), workers);
    }

    private static void rang(Engine engine, Event event) {
        AlarmEvents.read(engine.pipeline().name(), event)
                .ifPresent(alarm -> engine.changeAlarms(alarms -> {
                    alarms.rang(alarm);
                    return true;
                }));
    }

    @Override
    public void close() {
        pipelineCoordinators.values().forEach(PipelineCoordinator::close);
    }
}
