package dev.tenon.tools.databases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.run.SourceRunner;
import dev.tenon.formats.Decoders;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.state.header.TableState;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.RedisOption;
import dev.tenon.tools.wiring.Sources;
import dev.tenon.tools.wiring.StateLocation;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** A pipeline in this process that keeps the simulation's table, and can be stopped and started again. */
final class Follower implements AutoCloseable {
    private static final Stores STORES =
            RedisStores.connect(RedisServer.shared().url());

    final List<SimulatedColumn> columns;

    private final Pipeline pipeline;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final List<String> results = new CopyOnWriteArrayList<>();
    private SourceRunner runner;
    private Engine engine;
    private volatile Throwable failure;

    Follower(List<SimulatedColumn> columns, String from, int shards) {
        this.columns = columns;
        String text = """
                name: %s-%s
                shards: %d
                sources:
                  asked: {columns: {asked: long}, from: {cloudevents: {type: asked}}}
                tables:
                  t: {columns: {id: long, %s}, key: [id], from: %s}
                query: SELECT t.* FROM asked a LEFT JOIN t ON t.id = a.asked
                """.formatted(
                        from.replaceFirst("\\{(\\w+).*", "$1"),
                        UUID.randomUUID().toString().substring(0, 8),
                        shards,
                        columns.stream()
                                .map(column -> column.name() + ": " + column.type())
                                .collect(Collectors.joining(", ")),
                        from);
        this.pipeline =
                new Desk(Scratch.folder("follower")).write("p.yaml", text).pipeline("p.yaml");
    }

    void start() {
        Terminal terminal = new Terminal(
                new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
                new PrintStream(log, true, UTF_8),
                Map.of("TENON_REDIS", RedisServer.shared().url()),
                false);
        StateLocation state = new RedisOption().location(terminal);
        engine = new Engine(
                pipeline, STORES.of(pipeline.name()), this::take, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run);
        engine.open(Feed::from);
        runner = new SourceRunner(engine, terminal::warn, failed -> failure = failed);
        runner.start(Sources.of(pipeline).readers(ReaderSetup.Purpose.SERVE, state, terminal));
    }

    void askForSnapshot() {
        new StateAccess(STORES.of(pipeline.name())).amendEach(transaction -> {
            TableState table = transaction.header().tables.get("t");
            if (table != null) {
                table.wantSnapshot("the simulation asked for one");
            }
            return true;
        });
    }

    /** Its rows by their ids. A lookup that misses comes first, which waits until the origin has been read up to now. */
    Map<Long, JsonNode> rows() {
        ask(List.of(-1L));
        return ask(LongStream.rangeClosed(0, SimulatedTable.IDS).boxed().toList()).stream()
                .filter(row -> !row.get("id").isNull())
                .collect(
                        Collectors.toMap(row -> row.get("id").asLong(), row -> row, (one, other) -> one, TreeMap::new));
    }

    String log() {
        return log.toString(UTF_8);
    }

    private List<JsonNode> ask(List<Long> ids) {
        results.clear();
        FeedDecoder decoder = Decoders.of(pipeline.sources().get(0));
        engine.ingest(ids.stream()
                        .map(id -> decoder.decode(
                                new Origin.Event("test", UUID.randomUUID().toString()),
                                ("{\"asked\":" + id + "}").getBytes(UTF_8),
                                FeedDecoder.NO_ATTRIBUTES))
                        .toList())
                .join();
        Await.until("the results come", () -> {
            assertThat(failure).isNull();
            engine.tick(Await.LIMIT);
            return results.size() >= ids.size();
        });
        return results.stream().map(Follower::parsed).toList();
    }

    private static JsonNode parsed(String result) {
        try {
            return SimulatedColumn.JSON.readTree(result);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private CompletableFuture<Sink.Delivery> take(long sequence, List<Output> outputs) {
        outputs.stream()
                .filter(output -> output.kind() == Output.Kind.RESULT)
                .forEach(output -> results.add(new String(output.json(), UTF_8)));
        return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
    }

    @Override
    public void close() {
        if (runner != null) {
            runner.close();
        }
    }
}
