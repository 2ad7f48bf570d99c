package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.spi.OffsetCommitPolicy;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** One run of Debezium's engine, from a stored place until it fails or is stopped. */
final class Connector {
    /** Settings of the log's that are only defaults, which an option may replace. */
    private static final Set<String> DEFAULTS =
            Set.of("database.server.id", "status.update.interval.ms", "interval.handling.mode", "enable.time.adjuster");

    private final String id = UUID.randomUUID().toString();
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private final Thread thread;
    private volatile @Nullable Throwable failure;

    Connector(Capture capture, Map<String, String> ofLog, Progress progress, List<String> history, Batches batches) {
        // The drivers read times through the JVM's zone, whose gaps would shift some. Nothing else in Tenon asks for
        // it.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        engine = DebeziumEngine.create(Connect.class)
                .using(settings(capture, ofLog, progress))
                .using(Connector.class.getClassLoader())
                .using(OffsetCommitPolicy.always())
                .using((boolean success, String message, Throwable error) ->
                        failure = error != null ? error : new IllegalStateException(message))
                .notifying(batches)
                .build();
        NotedHistory.register(id, history);
        thread = new Thread(engine, "tenon-debezium");
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((unused, error) -> failure = error);
    }

    private Properties settings(Capture capture, Map<String, String> ofLog, Progress progress) {
        Properties settings = new Properties();
        settings.put("poll.interval.ms", "20");
        settings.put("max.queue.size.in.bytes", String.valueOf(32 << 20));
        // A new slot waits for every transaction that is open.
        settings.put("task.management.timeout.ms", "180000");
        settings.put("decimal.handling.mode", "string");
        settings.put("skipped.operations", "none");
        settings.put("extended.headers.enabled", "false");
        Sql.driverSettings(capture.address(), Map.of())
                .forEach((name, value) -> settings.put("database." + name, value));
        settings.putAll(capture.options());
        ofLog.forEach((name, value) ->
                settings.merge(name, value, (option, ours) -> DEFAULTS.contains(name) ? option : ours));
        settings.put("name", capture.pipeline());
        settings.put("topic.prefix", "tenon");
        // Connectors whose metrics have the same names wait for each other.
        settings.put("custom.metric.tags", "run=" + id);
        settings.put("database.hostname", capture.address().host());
        settings.put("database.port", String.valueOf(capture.address().port()));
        settings.put("offset.storage", NotedOffset.class.getName());
        settings.put(NotedOffset.SETTING, progress.offset());
        settings.put(NotedHistory.SETTING, id);
        settings.put("offset.flush.interval.ms", "0");
        settings.put("heartbeat.interval.ms", "1000");
        settings.put("tombstones.on.delete", "false");
        settings.put("record.processing.threads", "1");
        // The pump starts it again, from the stored place.
        settings.put("errors.max.retries", "0");
        if (progress.hasSnapshot()) {
            settings.put("snapshot.mode", "no_data");
        }
        return settings;
    }

    void start() {
        thread.start();
    }

    /** Why it has ended; null while it runs. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** False if it is still starting, and so cannot be stopped yet. */
    boolean tryToStop() {
        if (failure == null) {
            try {
                engine.close();
            } catch (IOException | IllegalStateException notNow) {
                return false;
            }
        }
        NotedHistory.forget(id);
        return true;
    }
}
