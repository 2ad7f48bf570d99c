package dev.tenon.tools.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.measure.Report;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Errors;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.StopSignal;
import dev.tenon.tools.cli.Subcommand;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.rebuild.EarliestReplayPoint;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.PipelineFiles;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.Sources;
import dev.tenon.tools.wiring.StateLocation;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tenon status} command, which prints a report from a pipeline's stored state. */
@RegisterForReflection
@Command(
        header = "Says how far a running pipeline has got, what it keeps, and what it costs.",
        description = "It reads the state, and writes nothing.",
        footer = {
            "  tenon status paid-orders.yaml --redis redis://localhost:6379",
            "  tenon status paid-orders.yaml --watch",
            "  tenon status paid-orders.yaml --json | jq .waitingFor"
        })
public final class StatusCommand implements Subcommand {
    private static final long WATCH_EVERY_MICROS = 2_000_000;
    private static final long REACH_EVERY_MICROS = 60_000_000;
    private static final int LOOKS_FOR_A_SIGNAL = 20;
    private static final String CLEAR_SCREEN = "\u001b[H\u001b[2J";

    @Parameters(paramLabel = "PIPELINE", description = "The pipeline file.")
    Path file = Path.of("");

    @Mixin
    RedisOption redis = new RedisOption();

    @Option(names = "--watch", description = "Prints it anew every two seconds, until it is interrupted.")
    boolean watch;

    @Option(
            names = "--json",
            description = "Prints one line of JSON, as GET /pipelines/NAME does, and how far back it can be replayed.")
    boolean json;

    private List<EarliestReplayPoint> reaches = List.of();
    private long reachedMicros;

    @Override
    @SuppressWarnings("try") // The brokers' ends are asked for by the engine.
    public void run(Terminal terminal) {
        Pipeline pipeline = PipelineFiles.load(file, terminal);
        StateLocation state = redis.stored(terminal, pipeline.name(), file);
        try (Stores stores = state.connect()) {
            EngineSettings limits = EngineSettings.from(terminal.environment()).fittedTo(stores, pipeline);
            Engine engine = Engines.forReading(pipeline, stores.of(pipeline.name()), limits);
            List<Runnable> monitors = Sources.of(pipeline)
                    .ask((connector, feeds) -> List.of(connector.monitorLag(feeds, engine, terminal::warn)));
            try {
                if (watch) {
                    watch(() -> look(engine, state), terminal);
                } else {
                    terminal.print(look(engine, state));
                }
            } finally {
                monitors.forEach(Runnable::run);
            }
        }
    }

    private String look(Engine engine, StateLocation state) {
        Report report = engine.report();
        Pipeline pipeline = engine.pipeline();
        if (report.storedShards() == 0) {
            throw Failure.failed(
                    "%s has no state in %s: it has not run there, or was dropped; check the name, and --redis or --state"
                            .formatted(pipeline.name(), state));
        }
        if (report.storedShards() != pipeline.shards()) {
            throw Failure.failed("the state of %s has %s, and %s says %d: name the file that it runs with"
                    .formatted(
                            pipeline.name(),
                            StatusFormat.count(report.storedShards(), "shard"),
                            file,
                            pipeline.shards()));
        }
        if (reaches.isEmpty() || report.nowMicros() - reachedMicros > REACH_EVERY_MICROS) {
            reaches = EarliestReplayPoint.of(
                    pipeline,
                    source -> !report.feed(source).endOffsets().isEmpty()
                            || report.status().feed(source).offsets().isEmpty());
            reachedMicros = report.nowMicros();
        }
        return json
                ? new String(JsonObject.line(StatusJson.of(report).put("replay", replay())), UTF_8)
                : StatusText.of(report, reaches);
    }

    private JsonObject replay() {
        JsonObject sources = new JsonObject();
        reaches.forEach(replayPoint -> sources.put(
                replayPoint.source(),
                new JsonObject()
                        .put("whole", replayPoint.whole())
                        .time("sourceFrom", replayPoint.sourceMicros())
                        .time("archiveFrom", replayPoint.archiveMicros())));
        return sources;
    }

    /** Prints the status repeatedly. It keeps going through an outage, which is when it is needed most. */
    @SuppressWarnings("SystemConsoleNull")
    private void watch(Supplier<String> look, Terminal terminal) {
        boolean redraws = !json && terminal.interactive() && System.console() != null;
        String trouble = "";
        try (StopSignal stop = StopSignal.watch()) {
            while (!stop.isReceived()) {
                try {
                    String text = look.get();
                    terminal.print(redraws ? CLEAR_SCREEN + text : json ? text : text + "\n");
                    trouble = "";
                } catch (Refusal | Failure failure) {
                    String words = Errors.describe(failure);
                    if (!words.equals(trouble)) {
                        terminal.warn(words);
                    }
                    trouble = words;
                }
                for (int i = 0; i < LOOKS_FOR_A_SIGNAL && !stop.isReceived(); i++) {
                    Clock.SYSTEM.sleep(WATCH_EVERY_MICROS / LOOKS_FOR_A_SIGNAL);
                }
            }
        }
    }
}
