package dev.tenon.delta.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.delta.DeltaConnector;
import dev.tenon.delta.DeltaError;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.DeltaTo;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.run.SourceRunner;
import dev.tenon.sql.ConnectorKinds;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Clock;
import dev.tenon.state.Stores;
import dev.tenon.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** One replica of a pipeline in this JVM. Results go to its Delta table if it names one, and else to a list. */
final class Replica implements AutoCloseable {

    final Pipeline pipeline;
    final Engine engine;
    final List<String> results = Collections.synchronizedList(new ArrayList<>());
    final List<String> others = new CopyOnWriteArrayList<>();
    final List<String> warnings = new CopyOnWriteArrayList<>();
    final AtomicLong mostStateRows = new AtomicLong();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private final List<Runnable> closers = new ArrayList<>();
    /** Run before each page is sent, and may throw to fail it. */
    volatile Runnable beforeSend = () -> {};
    /** Run after each page was taken, and may throw as if the answer were lost. */
    volatile Runnable afterSend = () -> {};

    Replica(Path folder, Stores stores, String text) throws IOException {
        Path file = Files.writeString(folder.resolve("pipeline.yaml"), text);
        pipeline = PipelineFile.load(file, Map.of(), new ConnectorKinds(Map.of("delta", DeltaConnector::new)), null);
        engine = new Engine(
                pipeline,
                stores.of(pipeline.name()),
                watched(sink()),
                Clock.SYSTEM,
                EngineSettings.DEFAULT,
                Runnable::run);
        engine.open(Feed::from);
    }

    static String text(byte[] json) {
        return new String(json, UTF_8).replace('"', '\'');
    }

    private Sink sink() {
        if (pipeline.to() instanceof DeltaTo to) {
            SinkWriter table = new StagingSink(
                    DeltaTables.Target.of(pipeline, null, to, OptionalLong.empty()),
                    false,
                    warnings::add,
                    failure::set);
            closers.add(table::close);
            return table;
        }
        return (sequence, outputs) -> {
            outputs.forEach(
                    output -> (output.kind() == Output.Kind.RESULT ? results : others).add(text(output.json())));
            return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        };
    }

    private Sink watched(Sink sink) {
        return new Sink() {
            @Override
            public CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
                beforeSend.run();
                mostStateRows.accumulateAndGet(engine.status().stateRows(), Math::max);
                return sink.send(sequence, outputs).whenComplete((delivery, thrown) -> afterSend.run());
            }

            @Override
            public Sink of(long outbox) {
                return watched(sink.of(outbox));
            }

            @Override
            public void settled(Map<Long, Long> sequences) {
                sink.settled(sequences);
            }
        };
    }

    Replica follow() {
        Map<Feed, DeltaFrom> feeds = new LinkedHashMap<>();
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() instanceof DeltaFrom from) {
                feeds.put(feed, from);
            }
        }
        SourceRunner runner = new SourceRunner(engine, warnings::add, failure::set);
        closers.add(0, runner::close);
        runner.start(DeltaReader.readers(
                feeds,
                new ReaderSetup(pipeline, ReaderSetup.Purpose.RUN, false, () -> false, Map.of(), warnings::add)));
        return this;
    }

    /** Ticks all the while, until every table has been read to its end. */
    Replica catchUp() {
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() instanceof DeltaFrom from) {
                Map<String, Long> ends = new TableEnd(from.path()).endOffsets().orElseThrow();
                await(feed.name() + " is read", () -> {
                    Status.FeedStatus status = engine.status().feed(feed);
                    return status.ready() && status.offsets().entrySet().containsAll(ends.entrySet());
                });
            }
        }
        tick();
        return this;
    }

    void await(String what, BooleanSupplier condition) {
        Await.until(what, () -> {
            if (failure.get() != null) {
                throw new AssertionError(failure.get());
            }
            tick();
            return condition.getAsBoolean();
        });
    }

    String awaitFailure() {
        Await.until("it fails", () -> failure.get() != null);
        assertThat(failure.get()).isInstanceOf(DeltaError.class);
        return failure.getAndSet(null).getMessage();
    }

    /** Why the pipeline has stopped until it is resumed. */
    String awaitStop() {
        Await.until("it stops", () -> failure.get() != null || engine.status().stopped() != null);
        assertThat(failure.get()).isNull();
        return engine.status().stopped();
    }

    void tick() {
        engine.tick(Await.LIMIT);
    }

    /** Gives rows to the first source, as events. */
    void send(String... rows) {
        SourceDecoder decoder = new SourceDecoder(pipeline.sources().get(0));
        engine.ingest(Stream.of(rows)
                        .map(row -> decoder.decode(
                                new Origin.Event("test", UUID.randomUUID().toString()),
                                row.replace('\'', '"').getBytes(UTF_8),
                                FeedDecoder.NO_ATTRIBUTES))
                        .toList())
                .join();
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
        assertThat(failure.get()).isNull();
    }
}
