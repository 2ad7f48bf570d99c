package dev.tenon.tools.wiring;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Sink;
import dev.tenon.state.Clock;
import dev.tenon.state.Store;
import dev.tenon.tools.cli.Terminal;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Engines for commands other than {@code run} and {@code serve}. */
public final class Engines {
    private static final Sink NOWHERE = (sequence, outputs) ->
            CompletableFuture.completedFuture(new Sink.Delivery(outputs, List.of(), "this command sends nothing"));

    private Engines() {}

    public static Engine forReading(Pipeline pipeline, Store store) {
        return forReading(pipeline, store, EngineSettings.DEFAULT);
    }

    /** Returns an engine whose status uses these limits to say whether events are refused. */
    public static Engine forReading(Pipeline pipeline, Store store, EngineSettings limits) {
        return new Engine(pipeline, store, NOWHERE, Clock.SYSTEM, limits, Runnable::run);
    }

    /** Returns an engine that runs a pipeline's past input again, for a refresh or a replay. */
    public static Engine forReprocessing(Pipeline pipeline, Store store, Sink sink, Terminal terminal) {
        EngineSettings settings = EngineSettings.from(terminal.environment());
        return new Engine(pipeline.forItsPast(), store, sink, Clock.SYSTEM, settings, Workers.pool("join"));
    }
}
