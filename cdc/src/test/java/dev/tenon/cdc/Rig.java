package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.CatalogTable;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.SourceCheckpoints;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.expect.Pause;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.run.SourceRunner;
import dev.tenon.sql.ConnectorKinds;
import dev.tenon.sql.PipelineFile;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.MySqlServer;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import dev.tenon.testkit.SqlServer;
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
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** One replica of a pipeline in this JVM, on a real Redis, with its database's runner. Its source is called probes. */
final class Rig implements AutoCloseable {
    static final ConnectorKinds KINDS =
            new ConnectorKinds(Map.of("postgres", DatabaseConnector::postgres, "mysql", DatabaseConnector::mysql));
    private static final Stores STORES =
            RedisStores.connect(RedisServer.shared().url());

    final Pipeline pipeline;
    final Engine engine;
    final List<String> results = new CopyOnWriteArrayList<>();
    final List<String> others = new CopyOnWriteArrayList<>();
    final List<String> warnings = new CopyOnWriteArrayList<>();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private final AtomicInteger largeCommitsLeft = new AtomicInteger(Integer.MAX_VALUE);
    private final String text;
    private volatile boolean stopsAtFirstPlace;
    private volatile boolean hasStoredPlace;
    private SourceRunner runner;

    Rig(String text) {
        this.text = text;
        try {
            Path file = Files.writeString(Scratch.folder("cdc").resolve("pipeline.yaml"), text);
            pipeline = PipelineFile.load(file, Map.of(), KINDS, CatalogTable::shape);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Sink sink = (sequence, outputs) -> {
            outputs.forEach(output ->
                    (output.kind() == Output.Kind.RESULT ? results : others).add(new String(output.json(), UTF_8)));
            return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
        };
        engine = new Engine(pipeline, severable(store()), sink, Clock.SYSTEM, EngineSettings.DEFAULT, Runnable::run);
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

    /** Like {@link #lookup}, where t has these settings beside its {@code from}. */
    static String lookup(String kind, String url, String table, String settings, String select) {
        return lookup(kind, url, table, select).replace("t: {from", "t: {" + settings + ", from");
    }

    /** A pipeline that gives the column n of each row of the source s. */
    static String source(String kind, String url, String table) {
        return """
                name: %s
                sources:
                  s: {columns: {n: long}, from: {%s: {url: "%s", table: %s}}}
                query: SELECT n FROM s
                """.formatted(newName(), kind, url, table);
    }

    static SqlServer sharedServer(String product) {
        return switch (product) {
            case "postgres" -> PostgresServer.shared();
            case "mysql" -> MySqlServer.shared();
            default -> MariaDbServer.shared();
        };
    }

    /** The key of {@code from} for a server. */
    static String kindOf(SqlServer server) {
        return server instanceof PostgresServer ? "postgres" : "mysql";
    }

    /** Stops this replica, and gives another of the same pipeline, not yet started. */
    Rig next() {
        return next(UnaryOperator.identity());
    }

    Rig next(UnaryOperator<String> edit) {
        close();
        return new Rig(edit.apply(text));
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
        return DatabaseConnector.problems(capture(), this::checkpoint);
    }

    Map<String, String> checkpoint() {
        return SourceCheckpoints.of(store()).getOrDefault(capture().name(), Map.of());
    }

    Rig start() {
        return start(false);
    }

    Rig start(boolean isTrial) {
        engine.open(Feed::from);
        runner = new SourceRunner(engine, warnings::add, failure::set);
        runner.start(List.of(new CaptureReader(
                capture(),
                new ReaderSetup(pipeline, ReaderSetup.Purpose.RUN, isTrial, () -> false, Map.of(), warnings::add))));
        return this;
    }

    /** Cuts this replica off from Redis, as a crash would, after so many commits of many rows. */
    Rig severAfter(int largeCommits) {
        largeCommitsLeft.set(largeCommits);
        return this;
    }

    /** Runs up to the commit that stores the snapshot's place, and stores no row or note after it. */
    void crashAtSnapshotEnd() {
        stopsAtFirstPlace = true;
        start();
        Await.until("the snapshot's place is stored", () -> hasStoredPlace);
        close();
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

    /** The row with this id as the database has it now, with single quotes for double; nothing if there is none. */
    String row(long id) {
        catchUp();
        return probe(id);
    }

    /** Like {@link #row}, for several ids. */
    List<String> rows(long... ids) {
        catchUp();
        return LongStream.of(ids).mapToObj(this::probe).toList();
    }

    /** A lookup that misses waits until the table has been read up to now. No table has this id. */
    void catchUp() {
        probe(Integer.MIN_VALUE);
    }

    /** What one lookup gives. */
    String probe(long id) {
        results.clear();
        send("{\"probe\":" + id + "}");
        awaitLookups();
        return String.join("\n", results).replace('"', '\'');
    }

    void awaitLookups() {
        await(
                "no lookup waits",
                () -> engine.status().tables().values().stream()
                        .allMatch(table -> table.ready() && !table.hasWaitingLookups()));
        // The commit that releases rows returns before they are published.
        await("the results are out", () -> engine.status().outboxBatches() == 0);
    }

    /** Waits for the result n of a source, and gives the n of all results so far. */
    List<Long> numbersUpTo(long last) {
        await("the row " + last, () -> results.contains("{\"n\":" + last + "}"));
        return numbers();
    }

    List<Long> numbers() {
        return results.stream()
                .map(result -> Long.valueOf(result.replaceAll("[^-\\d]", "")))
                .toList();
    }

    /** Rises with each snapshot of the table t. */
    long loadId() {
        return engine.status().tables().get("t").table().loadId();
    }

    /** Waits until the pipeline has paused, and gives the reason. */
    String awaitPause() {
        Await.until("the pipeline pauses", () -> {
            assertThat(failure.get()).as("after the warnings %s", warnings).isNull();
            return engine.status().stopped() != null;
        });
        return engine.status().stopped();
    }

    void resume() {
        new StateAccess(store()).amendEach(transaction -> Pause.end(transaction, false));
    }

    void askForSnapshot() {
        new StateAccess(store()).amendEach(transaction -> {
            transaction.header().tables.get("t").wantSnapshot("a test asked for one");
            return true;
        });
    }

    /** Like {@code tenon drop}. */
    void drop() {
        close();
        capture().remove(checkpoint());
        store().erase();
    }

    /** Ticks until the condition holds. */
    void await(String what, BooleanSupplier condition) {
        try {
            Await.until(what, () -> {
                if (failure.get() != null) {
                    throw new AssertionError("the reader has given up: " + failure.get(), failure.get());
                }
                engine.tick(Duration.ofSeconds(10));
                return condition.getAsBoolean();
            });
        } catch (AssertionError failed) {
            throw new AssertionError(failed.getMessage() + ", after the warnings " + warnings, failed);
        }
    }

    String awaitFailure() {
        Await.until("the reader gives up", () -> failure.get() != null);
        return failure.get().getMessage();
    }

    @Override
    public void close() {
        if (runner != null) {
            runner.close();
        }
    }

    private Store severable(Store store) {
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    boolean writes = arguments != null
                            && arguments[0] instanceof Store.Commit commit
                            && !commit.writes().isEmpty();
                    if (isSevered() || (writes && stopsAtFirstPlace && hasStoredPlace)) {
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
                        if (writes && stopsAtFirstPlace) {
                            hasStoredPlace = SourceCheckpoints.of(store).values().stream()
                                    .anyMatch(checkpoint -> checkpoint.containsKey("place"));
                        }
                        return result;
                    } catch (InvocationTargetException thrown) {
                        throw thrown.getCause();
                    }
                });
    }
}
