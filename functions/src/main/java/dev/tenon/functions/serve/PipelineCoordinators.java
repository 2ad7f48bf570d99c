package dev.tenon.functions.serve;

import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.AlarmEvents;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.sink.EventPoster;
import dev.tenon.tools.wiring.Platform;
import java.net.URI;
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
    private final Optional<WakeUpScheduler.Shared> wakeUpSetup;
    private final Map<Engine, PipelineCoordinator> byEngine = new LinkedHashMap<>();

    PipelineCoordinators(
            Collection<Engine> engines,
            Deployment.TickSchedule timing,
            MarkEvents marks,
            Optional<EventPoster> broker,
            Platform platform,
            Terminal terminal) {
        this.engines = engines;
        this.workers = platform.pool("lease");
        this.wakeUpSetup = timing.sleepsFor().map(period -> {
            Optional<URI> own = terminal.variable("K_SERVICE")
                    .flatMap(service -> broker.flatMap(poster -> KeepAlive.addressOf(service, poster.address())));
            KeepAlive keepAlive = new KeepAlive(own, platform, terminal::warn);
            return new WakeUpScheduler.Shared(period, keepAlive, broker, platform.clock(), workers, terminal::say);
        });
        for (Engine engine : timing.byLease() ? engines : List.<Engine>of()) {
            Optional<WakeUpScheduler> wakeUps = wakeUpSetup.map(shared -> new WakeUpScheduler(engine, shared));
            Duration period = timing.tickEvery().orElseThrow();
            byEngine.put(engine, new PipelineCoordinator(engine, period, wakeUps, marks, platform.clock(), workers));
        }
    }

    /** Steps each pipeline's coordinator. The timer calls it, and it does not block. */
    void step(Coordinator coordinator) {
        byEngine.forEach((engine, own) -> own.step(() -> coordinator.tickOnTimer(engine)));
    }

    /** Keeps the pod up. Call it while the store is unreachable, since nobody can tell what is due then. */
    void stayUp() {
        wakeUpSetup.ifPresent(shared -> shared.keepAlive().stayUp(false));
    }

    /** Stores that an alarm has arrived. An alarm for a pipeline that is not served here is ignored. */
    CompletableFuture<Void> receiveAlarm(Event event) {
        return CompletableFuture.runAsync(() -> engines.forEach(engine -> receiveAlarm(engine, event)), workers);
    }

    private static void receiveAlarm(Engine engine, Event event) {
        AlarmEvents.read(engine.pipeline().name(), event)
                .ifPresent(alarm -> engine.changeAlarms(alarms -> {
                    alarms.rang(alarm);
                    return true;
                }));
    }

    @Override
    public void close() {
        byEngine.values().forEach(PipelineCoordinator::close);
    }
}
