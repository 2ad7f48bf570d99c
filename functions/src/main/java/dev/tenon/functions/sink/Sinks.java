package dev.tenon.functions.sink;

import static dev.tenon.functions.sink.Undelivered.NO_SINK;

import dev.tenon.connectors.file.FileSink;
import dev.tenon.connectors.file.RollingFile;
import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaSink;
import dev.tenon.connectors.kafka.KafkaTo;
import dev.tenon.delta.DeltaTables;
import dev.tenon.delta.DeltaTo;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.functions.wiring.Platform;
import dev.tenon.functions.wiring.StateLocation;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.SideSink;
import dev.tenon.join.spec.To;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes each pipeline's sink, and closes them all. A new kind of {@code to} is one more case in {@link #results}. */
public final class Sinks implements AutoCloseable {
    private static final Sink DISCARD =
            (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);

    private final Terminal terminal;
    private final StateLocation state;
    private final Platform platform;
    private final Consumer<Throwable> onBroken;
    private final List<FileSink> files = new ArrayList<>();
    private final List<KafkaSink> topics = new ArrayList<>();
    private final Map<String, Sink> sideFiles = new HashMap<>();
    private final List<Runnable> lastCommits = new ArrayList<>();
    private final Sink standardOutput;
    private final Set<KafkaCluster> outOfReach = new HashSet<>();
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
     * Late and rejected rows go to these files, or the sinks that the pipeline names; or else with the results, if those
     * are posted; or else they are kept.
     *
     * @param awaitsSink whether CloudEvents wait for a {@code K_SINK} that is not set, in place of being printed
     * @param append whether earlier output of this state is in the files already
     */
    public Sink forRun(
            Pipeline pipeline,
            @Nullable String lateFile,
            @Nullable String rejectedFile,
            Undelivered undelivered,
            boolean awaitsSink,
            boolean append) {
        Optional<Sink> awaited = awaited(awaitsSink);
        Optional<Sink> posted =
                pipeline.to() instanceof To.CloudEvents ? events(pipeline).or(() -> awaited) : topics(pipeline);
        Sink rest = posted.orElse(NO_SINK);
        Sink late = lateFile == null
                ? side(pipeline, SideSink.Role.LATE, rest, append, awaited)
                : file(lateFile, List.of(), append);
        Sink rejected = rejectedFile == null
                ? side(pipeline, SideSink.Role.REJECTED, rest, append, awaited)
                : rejectedFile.equals(lateFile) ? late : file(rejectedFile, List.of(), append);
        return undelivered.watch(new SplitSink(
                results(pipeline, posted, append),
                late,
                rejected,
                side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited),
                new BreachLog(pipeline.name(), terminal, posted)));
    }

    /** Without {@code K_SINK}, events wait for it. They are printed only outside a deployment: with no Redis, no Knative, and no output left over from a sink. Files are added to. */
    public Sink forServe(Pipeline pipeline, boolean hasUnsent) {
        Optional<Sink> posted = topics(pipeline).or(() -> events(pipeline));
        if (posted.isPresent() && pipeline.to() instanceof To.Console) {
            terminal.warn(pipeline.name()
                    + " prints its results; to post them to K_SINK, add: to: {cloudevents: {type: TYPE}}");
        }
        Optional<Sink> awaited = awaited(
                hasUnsent || state.isRedis() || terminal.variable("K_SERVICE").isPresent());
        Optional<Sink> events = pipeline.to() instanceof To.CloudEvents ? posted.or(() -> awaited) : posted;
        Sink reports = events.orElse(NO_SINK);
        return Undelivered.inState(pipeline.name(), terminal)
                .watch(new SplitSink(
                        results(pipeline, events, true),
                        side(pipeline, SideSink.Role.LATE, reports, true, awaited),
                        side(pipeline, SideSink.Role.REJECTED, reports, true, awaited),
                        side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited),
                        new BreachLog(pipeline.name(), terminal, events)));
    }

    /** Has a Delta table of results record this digest of the run's files. It counts for the sinks that are made later. */
    public void recordInput(OptionalLong digest) {
        input = digest;
    }

    /** Takes results to this place, and drops all else. */
    public Sink forResults(Pipeline pipeline, To place) {
        Pipeline redirected = pipeline.sendingTo(place);
        Optional<Sink> posted = place instanceof To.CloudEvents ? events(redirected) : topics(redirected);
        return Undelivered.inState(pipeline.name(), terminal)
                .watch(new SplitSink(results(redirected, posted, false), DISCARD, DISCARD, DISCARD, DISCARD));
    }

    public Sink forArchive(Pipeline pipeline) {
        return side(pipeline, SideSink.Role.ARCHIVE, NO_SINK, true, awaited(true));
    }

    /** Stands for a {@code K_SINK} that is not set, if output is to wait for one. */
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
        Output.Kind kind = switch (role) {
            case ARCHIVE -> Output.Kind.ARCHIVED;
            case LATE -> Output.Kind.LATE;
            case REJECTED -> Output.Kind.REJECTED;
        };
        if (side.to() instanceof To.File file) {
            return sideFiles.computeIfAbsent(
                    file.path(),
                    path -> role == SideSink.Role.ARCHIVE || side.keep() != null
                            ? watched(new RollingFile(path, side.keep(), Clock.SYSTEM))
                            : file(path, List.of(), append));
        } else if (side.to() instanceof KafkaTo to) {
            KafkaSink sink = KafkaSink.ofSide(pipeline.name(), to, kind, side.keep());
            topics.add(sink);
            return sink;
        } else if (side.to() instanceof DeltaTo to) {
            return table(SideColumns.target(pipeline, role, to));
        } else if (side.to() instanceof To.CloudEvents to) {
            return events(pipeline, kind, to.type()).or(() -> awaited).orElse(NO_SINK);
        }
        return standardOutput;
    }

    private Sink results(Pipeline pipeline, Optional<Sink> events, boolean append) {
        To to = pipeline.to();
        if (to instanceof To.CloudEvents || to instanceof KafkaTo) {
            return events.orElseGet(() -> printed(pipeline));
        } else if (to instanceof To.File file) {
            return file(
                    file.path(),
                    pipeline.plan().select().stream().map(Plan.Selected::name).toList(),
                    append);
        } else if (to instanceof DeltaTo delta) {
            return table(DeltaTables.Target.ofResults(pipeline, delta).madeOf(input));
        } else if (to instanceof To.Console) {
            return printed(pipeline);
        }
        throw new IllegalStateException("no sink for " + to.getClass().getSimpleName());
    }

    private Sink printed(Pipeline pipeline) {
        return Console.formatted(terminal, pipeline).map(this::watched).orElse(standardOutput);
    }

    private Sink table(DeltaTables.Target target) {
        DeltaTables.TableSink table = DeltaTables.load().sink(target, !state.isLasting(), terminal::warn, onBroken);
        lastCommits.add(table::close);
        return table;
    }

    private Optional<Sink> topics(Pipeline pipeline) {
        if (pipeline.to() instanceof KafkaTo to) {
            KafkaSink sink = new KafkaSink(pipeline.name(), to);
            topics.add(sink);
            OutputTopics.refuseUnfit(sink, to.cluster(), outOfReach);
            return Optional.of(sink);
        }
        return Optional.empty();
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
                onBroken.accept(thrown);
            }
        });
    }

    @Override
    public void close() {
        // A method reference would load Kafka's classes even where there is no topic.
        for (KafkaSink topic : topics) {
            topic.close();
        }
        files.forEach(FileSink::close);
        lastCommits.forEach(Runnable::run);
    }
}
