package dev.tenon.tools.sink;

import static dev.tenon.tools.sink.Undelivered.NO_SINK;

import dev.tenon.connectors.file.FileSink;
import dev.tenon.connectors.file.RollingFile;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.connector.SinkConnector;
import dev.tenon.engine.connector.SinkSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.state.Clock;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Connectors;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.Platform;
import dev.tenon.tools.wiring.StateLocation;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes each pipeline's sink, and closes them all. Events, files and the console are made here, and any other kind by its connector. */
public final class Sinks implements AutoCloseable {
    private static final Sink DISCARD =
            (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);

    private final Terminal terminal;
    private final StateLocation state;
    private final Platform platform;
    private final Consumer<Throwable> onBroken;
    private final List<FileSink> files = new ArrayList<>();

    private final Map<String, Sink> sideFiles = new HashMap<>();
    private final List<SinkWriter> writers = new ArrayList<>();
    private final List<Undelivered> logs = new CopyOnWriteArrayList<>();
    private final Sink standardOutput;
    private final Map<String, Optional<SinkConnector<To>>> connectors = new HashMap<>();
    private @Nullable EventPoster poster;
    private OptionalLong input = OptionalLong.empty();

    /**
     * Opens nothing until it is asked for a sink.
     *
     * @param vertx asked only if events are posted
     * @param onBroken told when a file or stream can no longer be written, which no retry mends
     */
    public Sinks(Terminal terminal, StateLocation state, Supplier<Vertx> vertx, Consumer<Throwable> onBroken) {
        this(terminal, state, Platform.system(vertx), onBroken);
    }

    public Sinks(Terminal terminal, StateLocation state, Platform platform, Consumer<Throwable> onBroken) {
        this.state = state;
        this.terminal = terminal;
        this.platform = platform;
        this.onBroken = onBroken;
        standardOutput = watched(Console.jsonLines(terminal));
    }

    /**
     * Returns the sink for {@code tenon run}. Late and rejected rows go to the given files, or else to the sinks that
     * the pipeline names, or else with the results if those are posted. Failing that, {@link Undelivered} keeps them.
     *
     * @param lasting the stores, if later runs continue from this state, which can then keep output that has no sink
     * @param append whether the files already hold earlier output of this state
     */
    public Sink forRun(
            Pipeline pipeline,
            @Nullable String lateFile,
            @Nullable String rejectedFile,
            Undelivered undelivered,
            Optional<Stores> lasting,
            boolean append) {
        Optional<Sink> awaited = awaited(lasting.isPresent() && mustNotPrint(pipeline, lasting.get()));
        Optional<Sink> posted = pipeline.to() instanceof To.CloudEvents
                ? events(pipeline).or(() -> awaited)
                : connectorEvents(pipeline);
        Sink rest = posted.orElse(NO_SINK);
        Sink late = lateFile == null
                ? side(pipeline, SideSink.Role.LATE, rest, append, awaited)
                : file(lateFile, List.of(), append);
        Sink rejected = rejectedFile == null
                ? side(pipeline, SideSink.Role.REJECTED, rest, append, awaited)
                : rejectedFile.equals(lateFile) ? late : file(rejectedFile, List.of(), append);
        return logged(undelivered)
                .watch(new RoutingSink(
                        results(pipeline, posted, append),
                        late,
                        rejected,
                        side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited),
                        new ViolationLog(pipeline.name(), terminal, posted)));
    }

    /**
     * Returns the sink for {@code tenon serve}, which appends to files. Without {@code K_SINK}, events wait in the
     * outbox, and are printed only outside a deployment.
     */
    public Sink forServe(Pipeline pipeline, Stores stores) {
        Optional<Sink> posted = connectorEvents(pipeline).or(() -> events(pipeline));
        if (posted.isPresent() && pipeline.to() instanceof To.Console) {
            terminal.warn(pipeline.name()
                    + " prints its results; to post them to K_SINK, add: to: {cloudevents: {type: TYPE}}");
        }
        Optional<Sink> awaited = awaited(
                mustNotPrint(pipeline, stores) || terminal.variable("K_SERVICE").isPresent());
        Optional<Sink> events = pipeline.to() instanceof To.CloudEvents ? posted.or(() -> awaited) : posted;
        Sink reports = events.orElse(NO_SINK);
        return logged(Undelivered.inState(pipeline.name(), terminal))
                .watch(new RoutingSink(
                        results(pipeline, events, true),
                        side(pipeline, SideSink.Role.LATE, reports, true, awaited),
                        side(pipeline, SideSink.Role.REJECTED, reports, true, awaited),
                        side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited),
                        new ViolationLog(pipeline.name(), terminal, events)));
    }

    /**
     * Lets the sinks refuse a state that would give them a row twice, or lose one. Use it when the sources continue
     * from that state.
     */
    public static void checkState(Pipeline pipeline, Store store) {
        checkState(pipeline, store, true, OptionalLong.empty());
    }

    /**
     * Checks the state of a run over files, where each run has a new state. Sinks that are made later record the digest
     * of the input.
     */
    public void checkRunOverFiles(Pipeline pipeline, Store store, OptionalLong digest) {
        input = digest;
        checkState(pipeline, store, false, digest);
    }

    private static void checkState(Pipeline pipeline, Store store, boolean rereadsInput, OptionalLong input) {
        for (SideSink side : pipeline.sides().values()) {
            Connectors.sink(side.to().connector())
                    .ifPresent(
                            connector -> connector.checkState(side.to(), pipeline, store, false, OptionalLong.empty()));
        }
        Connectors.sink(pipeline.to().connector())
                .ifPresent(connector -> connector.checkState(pipeline.to(), pipeline, store, rereadsInput, input));
    }

    /** Returns a sink that sends results to this place, and drops all other output. */
    public Sink forResults(Pipeline pipeline, To place) {
        Pipeline redirected = pipeline.sendingTo(place);
        Optional<Sink> posted = place instanceof To.CloudEvents ? events(redirected) : connectorEvents(redirected);
        return logged(Undelivered.inState(pipeline.name(), terminal))
                .watch(new RoutingSink(results(redirected, posted, false), DISCARD, DISCARD, DISCARD, DISCARD));
    }

    public Sink forArchive(Pipeline pipeline) {
        return side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited(true));
    }

    /**
     * Whether events must wait for a {@code K_SINK} that is not set. A Redis means a deployment, and output on disk that
     * waits for a sink that has failed would be lost if it were printed.
     */
    private boolean mustNotPrint(Pipeline pipeline, Stores stores) {
        return state.isRedis()
                || (state.isLasting()
                        && Engines.forReading(pipeline, stores.of(pipeline.name()))
                                        .status()
                                        .sinkTrouble()
                                != null);
    }

    /**
     * Returns a stand-in for an unset {@code K_SINK} that keeps output in the outbox, or empty if output need not wait.
     */
    private Optional<Sink> awaited(boolean waits) {
        String problem = "K_SINK is not set; "
                + (terminal.variable("K_SERVICE")
                                .or(() -> terminal.variable("TENON_AWAIT_SINK"))
                                .isPresent()
                        ? "bind the workload to a sink with a SinkBinding"
                        : "set it to the address that takes the events, or print the results with to: console");
        return waits || terminal.variable("TENON_AWAIT_SINK").isPresent()
                ? Optional.of((sequence, outputs) ->
                        CompletableFuture.completedFuture(new Sink.Delivery(outputs, List.of(), problem)))
                : Optional.empty();
    }

    private Sink side(Pipeline pipeline, SideSink.Role role, Sink otherwise, boolean append, Optional<Sink> awaited) {
        SideSink side = pipeline.sides().get(role);
        if (side == null) {
            return otherwise;
        } else if (side.to() instanceof To.Discard) {
            return DISCARD;
        }

        if (side.to() instanceof To.File file) {
            return sideFiles.computeIfAbsent(
                    file.path(),
                    path -> role == SideSink.Role.ARCHIVE || side.keep() != null
                            ? watched(new RollingFile(path, side.keep(), Clock.SYSTEM))
                            : file(path, List.of(), append));
        } else if (side.to() instanceof To.CloudEvents to) {
            return events(pipeline, SinkSetup.kindOf(role), to.type())
                    .or(() -> awaited)
                    .orElse(NO_SINK);
        }
        return writer(pipeline, side.to(), role, side.keep()).orElse(standardOutput);
    }

    private Sink results(Pipeline pipeline, Optional<Sink> events, boolean append) {
        To to = pipeline.to();
        if (to.takesEvents()) {
            return events.orElseGet(() -> printed(pipeline));
        } else if (to instanceof To.File file) {
            return file(
                    file.path(),
                    pipeline.plan().select().stream().map(Plan.Selected::name).toList(),
                    append);
        }
        return writer(pipeline, to, null, null).orElseGet(() -> printed(pipeline));
    }

    private Sink printed(Pipeline pipeline) {
        return Console.formatted(terminal, pipeline).map(this::watched).orElse(standardOutput);
    }

    /** Opens a connector's writer, or returns empty for a kind of sink that has no connector. */
    private Optional<Sink> writer(Pipeline pipeline, To to, SideSink.@Nullable Role role, @Nullable Duration keep) {
        OptionalLong digest = role == null ? input : OptionalLong.empty();
        SinkSetup setup =
                new SinkSetup(pipeline, role, keep, !state.isLasting(), digest, terminal::warn, this::breakOff);
        Optional<SinkWriter> writer = connectors
                .computeIfAbsent(to.connector(), Connectors::sink)
                .map(connector -> connector.writer(to, setup));
        writer.ifPresent(writers::add);
        return writer.map(Sink.class::cast);
    }

    /** Returns the connector's sink for results, if it takes late and rejected rows too. */
    private Optional<Sink> connectorEvents(Pipeline pipeline) {
        return pipeline.to().takesEvents() ? writer(pipeline, pipeline.to(), null, null) : Optional.empty();
    }

    private Undelivered logged(Undelivered log) {
        logs.add(log);
        return log;
    }

    private void breakOff(Throwable cause) {
        logs.forEach(Undelivered::noteBroken);
        onBroken.accept(cause);
    }

    private Optional<Sink> events(Pipeline pipeline) {
        return events(pipeline, Output.Kind.RESULT, pipeline.to() instanceof To.CloudEvents to ? to.type() : "");
    }

    private Optional<Sink> events(Pipeline pipeline, Output.Kind kind, String type) {
        if (poster == null) {
            poster = SinkBinding.of(terminal)
                    .map(binding -> new EventPoster(platform, binding))
                    .orElse(null);
        }

        return Optional.ofNullable(poster).map(shared -> new EventSink(shared, pipeline.name(), kind, type));
    }

    private Sink file(String path, List<String> header, boolean append) {
        if (path.equals("-")) {
            return standardOutput;
        }
        FileSink file = append ? FileSink.append(path, header) : FileSink.create(path, header);
        files.add(file);
        return watched(file);
    }

    private Sink watched(Sink sink) {
        return (sequence, outputs) -> sink.send(sequence, outputs).whenComplete((delivery, thrown) -> {
            if (thrown != null) {
                breakOff(thrown);
            }
        });
    }

    @Override
    public void close() {
        files.forEach(FileSink::close);
        writers.forEach(SinkWriter::close);
    }
}
