package dev.tenon.tools.run;

import static dev.tenon.tools.run.Job.PAID_WITHIN_TEN_MINUTES;
import static dev.tenon.tools.run.Job.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.PostgresServer;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code run --available-now} over Kafka, Delta tables and a database. */
class ScheduledFeedsTest {
    private final Job job;

    ScheduledFeedsTest(@TempDir Path folder) {
        job = new Job(folder);
    }

    @Test
    void topicsAreReadToTheirEndsAndTheirTablesFirst() {
        String query = PAID_WITHIN_TEN_MINUTES
                .replace(" FROM", ", t.tier FROM")
                .replace(" o LEFT", " o LEFT JOIN tiers t ON t.id = o.id LEFT");
        job.of(
                topic("orders"),
                topic("payments"),
                query,
                "shards: 2\ntables: {tiers: {columns: {id: string, tier: string}, key: [id], " + topic("tiers") + "}}");
        assertThat(job.call("--available-now").err()).contains("does not exist");
        Stream.of("orders", "payments", "tiers")
                .forEach(name -> KafkaBroker.shared().createTopic(job.name + name, 2));

        send("orders", List.of(row("o1", 0), row("o2", 1), row("o3", 2)));
        send("payments", List.of(row("o1", 1)));
        job.expect("o1 o1 null");

        // Each partition holds the watermark back, so both get a late enough row.
        send("orders", List.of(row("o4", 30), row("o5", 30)));
        send("payments", List.of(row("o2", 5), row("o4", 31), row("stray", 31)));
        send(
                "tiers",
                IntStream.rangeClosed(4, 20_000)
                        .mapToObj(i -> "{\"id\":\"o%d\",\"tier\":\"gold\"}".formatted(20_004 - i))
                        .toList());
        job.expect("o2 o2 null", "o3 null null", "o4 o4 gold");
        assertThat(job.expect().err()).contains(" 0 read");
    }

    @Test
    void aDatabasesTableCatchesUpBeforeTheSourcesAreRead() {
        PostgresServer postgres = PostgresServer.shared();
        String shop = postgres.freshDatabase();
        postgres.sql(
                shop, "CREATE TABLE tiers (id text PRIMARY KEY, tier text)", "INSERT INTO tiers VALUES ('a', 'basic')");
        job.desk.write("p.yaml", """
                name: %s
                sources:
                  orders: {columns: {id: string}, from: {file: orders.jsonl}}
                tables:
                  tiers: {columns: {id: string, tier: string}, key: [id], from: {postgres: {url: "%s", table: public.tiers}}}
                query: SELECT t.tier FROM orders o JOIN tiers t ON t.id = o.id
                """.formatted(job.name, postgres.url(shop)));
        job.append("orders.jsonl", row("a", 0)).expect("basic");
        postgres.sql(shop, "UPDATE tiers SET tier = 'gold'");
        job.append("orders.jsonl", row("a", 1)).expect("gold");
        job.desk
                .tenon("drop @p.yaml --yes --redis " + RedisServer.shared().url())
                .succeeded();
    }

    /** The commands of its README. */
    @Test
    void theMedallionExampleJoinsEachLoadOnceAndKeepsNoMoreAfterTheSecond() throws IOException {
        Path example = Project.root().resolve("examples/medallion");
        try (Stream<Path> files = Files.walk(example)) {
            for (Path file : files.filter(each -> each.toString().matches(".*\\.(csv|yaml)"))
                    .toList()) {
                job.append(example.relativize(file).toString(), Files.readAllBytes(file));
            }
        }
        List<Long> kept = new ArrayList<>();
        for (int load : List.of(1, 2)) {
            for (String table : List.of("orders", "payments", "shipments")) {
                job.desk
                        .tenon("run @bronze/%s.yaml --input raw=@landing/%d/%1$s.csv".formatted(table, load))
                        .succeeded();
            }
            Desk.Done run = job.desk.tenon("run @silver.yaml --available-now").succeeded();
            assertThat(Files.readString(example.resolve("README.md")))
                    .contains(run.err().replaceFirst(" in \\S+ s\n", ""));
            String status =
                    job.desk.tenon("status @silver.yaml --json").succeeded().out();
            kept.add(new ObjectMapper().readTree(status).at("/state/rows").asLong());
        }
        assertThat(kept.get(1)).isPositive().isEqualTo(kept.get(0));

        List<String> silver = new ArrayList<>();
        DeltaTables.read(
                job.desk.path("lake/silver/orders").toString(), row -> silver.add(new String(row.text(), UTF_8)));
        // The last order may still be shipped.
        assertThat(silver).hasSize(23).doesNotHaveDuplicates();
        assertThat(Job.values(silver))
                .anyMatch(row -> row.matches("o12 27\\.750* transfer van"))
                .anyMatch(row -> row.matches("o3 .* null null"));
    }

    private String topic(String name) {
        return "from: {kafka: {bootstrap: \"%s\", topic: %s}}"
                .formatted(KafkaBroker.shared().bootstrap(), job.name + name);
    }

    private void send(String name, List<String> values) {
        try (KafkaProducer<String, String> producer = KafkaBroker.shared().producer(Map.of())) {
            for (int i = 0; i < values.size(); i++) {
                var unused = producer.send(new ProducerRecord<>(job.name + name, i % 2, null, values.get(i)));
            }
        }
    }
}
