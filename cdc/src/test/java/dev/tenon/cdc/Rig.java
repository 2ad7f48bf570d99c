package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Notes;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.Settings;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.StoreEngine;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.run.Pump;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.store.Stores;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.RedisStores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;

/** One replica of a pipeline in this JVM, on a real Redis, with its database's pump. Its source is called probes. */
final class Rig implements AutoCloseable {
    private static final Stores STORES =
            RedisStores.connect(RedisServer.shared().url());
    private static final Databases DATABASES = Databases.load();

    final Pipeline pipeline;
    final Engine engine;
    final List<String> results = new CopyOnWriteArrayList<>();
    final List<String> others = new CopyOnWriteArrayList<>();
    final List<String> warnings = new CopyOnWriteArrayList<>();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private final AtomicInteger largeCommitsLeft = new AtomicInteger(Integer.MAX_VALUE);
    private volatile boolean stopsAtFirstOffset;
    private volatile boolean hasStoredOffset;
    private Pump pump;

    Rig(String text) {
        try {
            Path file = Files.writeString(Scratch.folder("cdc").resolve("pipeline.yaml"), text);
            pipeline = PipelineFile.load(file, Map.of(), DATABASES::shape);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Sink sink = (sequence, outputs) -> {
            outputs.forEach(output ->
                    (output.kind() == Output.Kind.RESULT ? results : others).add(new String(output.json(), UTF_8)));
            return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        };
        engine = new StoreEngine(pipeline, severable(store()), sink, Clock.SYSTEM, Settings.DEFAULT, Runnable::run);
    }

    /** A pipeline in which each probe gives the select list of the row {@code t} that has its id. */
    static String lookup(String kind, String url, String table, String select) {
        return """
                name: %s
                sources:
                  probes: {columns: {probe: long}}
                tables:
                  t: {from: {%s: {url: "%s", table: '%s'}}}
                query: SELECT %s FROM probes p JOIN t ON t.id = p.probe
                """.formatted(newName(), kind, url, table, select);
    }

    static String newName() {
        return "p-" + UUID.randomUUID().toString().substring(0, 8);
    }

    Store store() {
        return STORES.of(pipeline.name());
    }

    Capture capture() {
        return Capture.of(pipeline.name(), pipeline.feeds()).get(0);
    }

    List<String> problems() {
        return DATABASES.problems(capture(), this::notes);
    }

    Map<String, String> notes() {
        return Notes.of(store()).getOrDefault(capture().name(), Map.of());
    }

    Rig start() {
        return start(false);
    }

    Rig start(boolean isTrial) {
        pump = DATABASES.pump(capture(), new Databases.Mode(isTrial, false), warnings::add);
        pump.start(engine, failure::set);
        return this;
    }

    /** Cuts this replica off from Redis, as a crash would, after so many commits of many rows. */
    Rig severAfter(int largeCommits) {
        largeCommitsLeft.set(largeCommits);
        return this;
    }

    /** Runs up to the commit that ends the snapshot, and stores no row or note after it. */
    void crashAtSnapshotEnd() {
        stopsAtFirstOffset = true;
        start();
        Await.until("the snapshot's end is stored", () -> hasStoredOffset);
        close();
        assertThat(Notes.of(store()).get(capture().name()).get("offset")).isNotEmpty();
    }

    boolean isSevered() {
        return largeCommitsLeft.get() <= 0;
    }

    void send(String json) {
        Source probes = (Source) pipeline.feed("probes").orElseThrow();
        Origin origin = new Origin.Event("test", UUID.randomUUID().toString());
        engine.ingest(List.of(new SourceDecoder(probes).decode(origin, json.getBytes(UTF_8), name -> null)))
                .join();
    }

    /** The row with this id as the table has it now, with single quotes for double; nothing if there is none. */
    String row(long id) {
        await(
                "the tables are ready",
                () -> engine.status().tables().values().stream().allMatch(Status.FeedStatus::ready));
        results.clear();
        send("{\"probe\":" + id + "}");
        return String.join("\n", results).replace('"', '\'');
    }

    void awaitRow(long id, String expected) {
        // Shortly before the wait would fail, so that the failure shows the row.
        long deadline = System.nanoTime() + Await.LIMIT.minusSeconds(10).toNanos();
        await("row " + id, () -> row(id).equals(expected) || System.nanoTime() > deadline);
        assertThat(row(id)).as("rejected: %s; warnings: %s", others, warnings).isEqualTo(expected);
    }

    /** Ticks until the condition holds. */
    void await(String what, BooleanSupplier condition) {
        Await.until(what, () -> {
            assertThat(failure.get()).as("after the warnings %s", warnings).isNull();
            engine.tick(Duration.ofSeconds(10));
            return condition.getAsBoolean();
        });
    }

    String awaitFailure() {
        Await.until("the pump gives up", () -> failure.get() != null);
        return failure.get().getMessage();
    }

    @Override
    public void close() {
        if (pump != null) {
            pump.close();
        }
    }

    private Store severable(Store store) {
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    boolean writes = arguments != null
                            && arguments[0] instanceof Store.Commit commit
                            && !commit.writes().isEmpty();
                    if (isSevered() || (writes && stopsAtFirstOffset && hasStoredOffset)) {
                        throw new Refusal(Refusal.Reason.STATE_UNREACHABLE, "severed");
                    }
                    if (arguments != null
                            && arguments[0] instanceof Store.Commit commit
                            && commit.writes().stream()
                                    .anyMatch(write -> write instanceof Store.Put put
                                            && put.fieldsAndValues().size() > 40)) {
                        largeCommitsLeft.decrementAndGet();
                    }
                    try {
                        Object result = method.invoke(store, arguments);
                        if (writes && stopsAtFirstOffset) {
                            hasStoredOffset =
                                    Notes.of(store).values().stream().anyMatch(notes -> notes.containsKey("offset"));
                        }
                        return result;
                    } catch (InvocationTargetException thrown) {
                        throw thrown.getCause();
                    }
                });
    }
}
