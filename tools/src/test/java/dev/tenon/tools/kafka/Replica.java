package dev.tenon.tools.kafka;

import static dev.tenon.tools.cli.Terminals.QUIET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.run.SourceRunner;
import dev.tenon.formats.Decoders;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.Sources;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A replica in this process, on the shared Redis, that reads topics as {@code serve} does. */
final class Replica implements AutoCloseable {
    static final String REDIS = " --redis " + RedisServer.shared().url();

    private static final Stores STORES =
            RedisStores.connect(RedisServer.shared().url());

    final Engine engine;
    /** Each as its values, with spaces between them. */
    final List<String> results = Collections.synchronizedList(new ArrayList<>());

    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private final SourceRunner runner;

    Replica(Pipeline pipeline) {
        Terminal terminal = new Terminal(
                QUIET.out(),
                new PrintStream(log, true, UTF_8),
                Map.of("TENON_REDIS", RedisServer.shared().url()),
                false);
        engine = new Engine(
                pipeline, STORES.of(pipeline.name()), this::take, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run);
        engine.open(Feed::from);
        runner = new SourceRunner(engine, terminal::warn, failure::set);
        runner.start(Sources.of(pipeline)
                .readers(ReaderSetup.Purpose.SERVE, new RedisOption().location(terminal), terminal));
    }

    /** A pipeline that looks up the ids of the source "asked" in the table t. */
    static String lookup(String asked, String table) {
        return """
                name: p-%s
                sources:
                  asked: {columns: {id: long}, from: %s}
                tables:
                  t: {columns: {id: long, v: string}, key: [id], from: %s}
                query: SELECT a.id, t.v FROM asked a LEFT JOIN t ON t.id = a.id
                """.formatted(UUID.randomUUID().toString().substring(0, 8), asked, table);
    }

    static String lookup(String table) {
        return lookup("{cloudevents: {type: asked}}", table);
    }

    private CompletableFuture<Sink.Delivery> take(long sequence, List<Output> outputs) {
        for (Output output : outputs) {
            if (output.kind() == Output.Kind.RESULT) {
                results.add(new String(output.json(), UTF_8)
                        .replaceAll("\"\\w+\":|[{}\"]", "")
                        .replace(',', ' '));
            }
        }
        return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
    }

    /** Gives rows to the first source, as events. Single quotes become double. */
    Replica post(Stream<String> rows) {
        FeedDecoder decoder = Decoders.of(engine.pipeline().sources().get(0));
        engine.ingest(rows.map(row -> decoder.decode(
                                new Origin.Event("test", UUID.randomUUID().toString()),
                                row.replace('\'', '"').getBytes(UTF_8),
                                FeedDecoder.NO_ATTRIBUTES))
                        .toList())
                .join();
        return this;
    }

    Replica post(long... ids) {
        return post(LongStream.of(ids).mapToObj(id -> "{'id':" + id + "}"));
    }

    /** The results for these ids. */
    List<String> ask(long... ids) {
        results.clear();
        return post(ids).awaitResults(ids.length);
    }

    List<String> awaitResults(int count) {
        await(count + " results", status -> results.size() >= count);
        return List.copyOf(results);
    }

    Status.TableStatus table() {
        return engine.status().table(engine.pipeline().tables().get(0));
    }

    /** Until the table is ready, in this load, and has been read to the end of its topic. */
    Replica awaitLoad(long id) {
        Table table = engine.pipeline().tables().get(0);
        return await(
                "load " + id,
                status -> status.table(table).loadId() >= id
                        && status.feed(table).ready()
                        && runner.backlogs()
                                .get(table)
                                .endOffsets()
                                .equals(Optional.of(status.feed(table).offsets())));
    }

    Replica await(String what, Predicate<Status> condition) {
        Await.until(what, () -> {
            assertThat(failure.get()).isNull();
            engine.tick(Await.LIMIT);
            return condition.test(engine.status());
        });
        return this;
    }

    /** Why the pipeline has stopped until it is resumed. */
    String awaitStop() {
        Await.until("it stops", () -> failure.get() != null || engine.status().stopped() != null);
        assertThat(failure.get()).isNull();
        return engine.status().stopped();
    }

    /** Why the reader has given up. */
    String awaitFailure() {
        Await.until("it fails", () -> failure.get() != null);
        return failure.get().getMessage();
    }

    String log() {
        return log.toString(UTF_8);
    }

    @Override
    public void close() {
        runner.close();
    }
}
