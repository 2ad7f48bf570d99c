package dev.tenon.tools.why;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Limit;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.formats.Decoders;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.archive.Archive;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A running pipeline in this process, whose clock, events and ticks are the test's. Times are seconds from one midnight. */
final class Rig implements Clock {
    private static final long SECOND = 1_000_000;
    private static final Instant MIDNIGHT = Instant.parse("2025-03-01T00:00:00Z");

    final Pipeline pipeline;
    final Store store;
    final Engine engine;
    final List<String> results = new ArrayList<>();

    private long nowMicros = MIDNIGHT.plus(Duration.ofHours(12)).getEpochSecond() * SECOND;
    private long changes;

    /** @param stores null for memory */
    Rig(Pipeline pipeline, Stores stores) {
        this(pipeline, stores, EngineSettings.DEFAULT);
    }

    Rig(Pipeline pipeline, Stores stores, EngineSettings settings) {
        this.pipeline = pipeline;
        this.store = (stores == null ? new MemoryStores(this) : stores).of(pipeline.name());
        this.engine = new Engine(pipeline, store, this::deliver, this, settings, Runnable::run);
        engine.open();
    }

    /** The record of recent outcomes takes a sixteenth of this. */
    static EngineSettings limitedTo(long stateBytes) {
        return EngineSettings.from(Map.of(Limit.STATE_BYTES.variable(), Long.toString(stateBytes)));
    }

    /** A file over the sources a, b and c and the table t, all with the columns id, k, v and ts. It has those that the query names. */
    static String file(String query, String... lines) {
        String columns = "columns: {id: string, k: string, v: long, ts: timestamp}";
        StringBuilder file = new StringBuilder("name: p\nsources:\n");
        for (String source : List.of("a", "b", "c")) {
            if (query.matches(".*(FROM|JOIN) \\(?" + source + "\\b.*")) {
                file.append("  %s: {%s, time: ts, watermark: 2s, from: {file: %s.jsonl}}\n"
                        .formatted(source, columns, source));
            }
        }
        if (query.contains("JOIN t")) {
            file.append("tables:\n  t: {%s, key: [k], from: {file: t.jsonl}}\n".formatted(columns));
        }
        return file + "query: |\n  " + query + "\n" + String.join("\n", lines) + "\n";
    }

    static String row(String id, String key, Object value, int seconds) {
        return "{\"id\":\"%s\",\"k\":%s,\"v\":%s,\"ts\":\"%s\"}"
                .formatted(id, key == null ? null : '"' + key + '"', value, MIDNIGHT.plusSeconds(seconds));
    }

    /** A change event, whose operation is r for a snapshot's last row, u or d. */
    static String change(String operation, String id, String key, long value, int seconds) {
        return "{\"op\":\"%s\",\"%s\":%s,\"source\":{\"ts_ms\":%d,\"lsn\":%d,\"snapshot\":\"%s\"}}"
                .formatted(
                        operation,
                        operation.equals("d") ? "before" : "after",
                        row(id, key, value, seconds),
                        MIDNIGHT.plusSeconds(seconds).toEpochMilli(),
                        seconds,
                        operation.equals("r") ? "last" : "false");
    }

    /** Sends a row, as an event with the row's id, to the source that the id starts with. */
    Rig send(String id, String key, Object value, int seconds) {
        return send(id.substring(0, 1), id, row(id, key, value, seconds));
    }

    Rig send(String change) {
        return send("t", "change" + ++changes, change);
    }

    Rig send(String feed, String id, String json) {
        sleep(SECOND);
        Input input = Decoders.of(pipeline.feed(feed).orElseThrow())
                .decode(new Origin.Event("test", id), json.getBytes(UTF_8), FeedDecoder.NO_ATTRIBUTES);
        engine.ingest(List.of(input)).join();
        return this;
    }

    Rig tick() {
        engine.tick(Duration.ofMinutes(1));
        return this;
    }

    /** Lets the record of recent outcomes expire. */
    Rig forgetOutcomes() {
        sleep(Duration.ofHours(25).toSeconds() * SECOND);
        return this;
    }

    Explanation why(String key) {
        return Explanations.live(engine, Question.of(pipeline.plan(), List.of(key)), Explainer.USUAL_LIMIT);
    }

    String told(String key) {
        return why(key).paragraphs().stream()
                .flatMap(List::stream)
                .map(Explanation.Line::text)
                .collect(Collectors.joining("\n"));
    }

    @Override
    public long nowMicros() {
        return nowMicros;
    }

    @Override
    public void sleep(long micros) {
        nowMicros += micros;
    }

    private synchronized CompletableFuture<Sink.Delivery> deliver(long unusedSequence, List<Output> outputs) {
        for (Output output : outputs) {
            String json = new String(output.json(), UTF_8);
            if (output.kind() == Output.Kind.RESULT) {
                results.add(json);
            } else if (output.kind() == Output.Kind.ARCHIVED) {
                try {
                    Files.writeString(
                            Path.of(Archive.of(pipeline).orElseThrow().toString()),
                            json + "\n",
                            StandardOpenOption.CREATE,
                            StandardOpenOption.APPEND);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
        return CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED);
    }
}
