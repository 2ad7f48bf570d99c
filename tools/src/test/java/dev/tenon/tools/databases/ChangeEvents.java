package dev.tenon.tools.databases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.MariaDbServer;
import dev.tenon.testkit.Scratch;
import dev.tenon.testkit.SqlServer;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import io.debezium.engine.spi.OffsetCommitPolicy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A Debezium of the user's own, set up as the docs advise, which sends a table's change events to a topic as JSON. */
final class ChangeEvents implements AutoCloseable {
    private final SimulatedTable table;
    private final String topic;
    private final Path folder = Scratch.folder("debezium");
    private final KafkaProducer<String, String> producer = KafkaBroker.shared().producer(Map.of());
    private final Set<String> versionsSent = ConcurrentHashMap.newKeySet();
    private DebeziumEngine<ChangeEvent<String, String>> engine;
    private Thread thread;
    private volatile Throwable failure;

    ChangeEvents(SimulatedTable table, String topic, int partitions) {
        this.table = table;
        this.topic = topic;
        KafkaBroker.shared().createTopic(topic, partitions);
    }

    /** Goes on from its offset, unless it is to take a snapshot. */
    void start(boolean takesSnapshot) {
        failure = null;
        engine = DebeziumEngine.create(Json.class)
                .using(settings(takesSnapshot))
                .using(OffsetCommitPolicy.always())
                .using((boolean success, String message, Throwable error) -> failure = error)
                .notifying(this::send)
                .build();
        thread = new Thread(engine);
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns once all that the table has had so far is in the topic. */
    void catchUp() {
        String stamp = table.stamp();
        Await.until("Debezium has sent " + stamp, () -> {
            assertThat(failure).isNull();
            return versionsSent.contains(stamp);
        });
    }

    void stop() {
        Await.until("Debezium stops", () -> {
            try {
                if (thread.isAlive()) {
                    engine.close();
                }
            } catch (IOException | IllegalStateException startingOrStopping) {
                // It is asked again.
            }
            return !thread.isAlive();
        });
    }

    private void send(
            List<ChangeEvent<String, String>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer)
            throws InterruptedException {
        List<ChangeEvent<String, String>> changes = events.stream()
                .filter(event -> event.destination().endsWith(".t"))
                .toList();
        changes.forEach(event -> {
            var unused = producer.send(new ProducerRecord<>(topic, event.key(), event.value()), (sent, error) -> {
                if (error != null) {
                    failure = error;
                }
            });
        });
        producer.flush();
        changes.forEach(event -> Pattern.compile("stamp \\d+\\.")
                .matcher(String.valueOf(event.value()))
                .results()
                .forEach(stamp -> versionsSent.add(stamp.group())));
        for (ChangeEvent<String, String> event : events) {
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    private Properties settings(boolean takesSnapshot) {
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "name",
                topic,
                "topic.prefix",
                topic,
                "database.hostname",
                "127.0.0.1",
                "database.port",
                String.valueOf(table.server.port()),
                "database.user",
                SqlServer.USER,
                "database.password",
                SqlServer.PASSWORD,
                "offset.storage.file.filename",
                folder.resolve("offsets").toString(),
                "snapshot.mode",
                takesSnapshot ? "always" : "initial",
                "poll.interval.ms",
                "20",
                "errors.max.retries",
                "0"));
        settings.putAll(Map.of(
                "skipped.operations", "none",
                "converter.replace.null.with.default", "false",
                "custom.metric.tags", "run=" + UUID.randomUUID(),
                "record.processing.threads", "1"));
        settings.putAll(
                table.isPostgres
                        ? Map.of(
                                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                                "database.dbname", table.database,
                                "plugin.name", "pgoutput",
                                "slot.name", "debezium_" + table.database,
                                "slot.retry.delay.ms", "200",
                                "table.include.list", "public.t",
                                // Debezium cannot convert an array of arrays.
                                "column.exclude.list", "public.t.grid")
                        : Map.of(
                                "connector.class",
                                table.server instanceof MariaDbServer
                                        ? "io.debezium.connector.mariadb.MariaDbConnector"
                                        : "io.debezium.connector.mysql.MySqlConnector",
                                "database.server.id",
                                "77",
                                "table.include.list",
                                table.database + ".t",
                                "database.include.list",
                                table.database,
                                "bigint.unsigned.handling.mode",
                                "precise",
                                "include.schema.changes",
                                "false",
                                "schema.history.internal",
                                "io.debezium.storage.file.history.FileSchemaHistory",
                                "schema.history.internal.file.filename",
                                folder.resolve("history").toString()));
        return settings;
    }

    @Override
    public void close() {
        stop();
        producer.close();
    }
}
