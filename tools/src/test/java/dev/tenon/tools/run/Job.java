package dev.tenon.tools.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Status;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.wiring.Engines;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.List;
import java.util.UUID;

/** A pipeline of its own name on the shared Redis, run again and again. Times are minutes after 10:00. */
final class Job {
    static final String PAID_WITHIN_TEN_MINUTES =
            "SELECT o.id, p.id AS paid FROM orders o LEFT JOIN payments p ON p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' MINUTE";

    final String name = "job-" + UUID.randomUUID().toString().substring(0, 8);
    final Desk desk;

    Job(Path folder) {
        desk = new Desk(folder);
    }

    /** Orders and payments from the folders of those names. */
    Job ofFolders(String query, String more) {
        return of("from: {file: orders}", "from: {file: payments}", query, more);
    }

    Job of(String orders, String payments, String query, String more) {
        append("orders/.keep", "").append("payments/.keep", "");
        desk.write("p.yaml", """
                name: %s
                sources:
                  orders: {columns: {id: string, ts: timestamp}, time: ts, watermark: 1m, %s}
                  payments: {columns: {id: string, ts: timestamp}, time: ts, watermark: 1m, %s}
                query: %s
                %s
                """.formatted(name, orders, payments, query, more));
        return this;
    }

    static String time(int minute) {
        return Instant.parse("2024-03-01T10:00:00Z").plusSeconds(60L * minute).toString();
    }

    static String row(String id, int minute) {
        return "{\"id\":\"%s\",\"ts\":\"%s\"}\n".formatted(id, time(minute));
    }

    Job append(String file, String text) {
        return append(file, text.getBytes(UTF_8));
    }

    Job append(String file, byte[] bytes) {
        try {
            Files.createDirectories(desk.path(file).getParent());
            Files.write(desk.path(file), bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Desk.Done call(String options) {
        return desk.tenon("run @p.yaml --redis " + RedisServer.shared().url() + " " + options);
    }

    Desk.Done run() {
        return call("--available-now").succeeded();
    }

    /** Runs, and checks the results, each given as its values. */
    Desk.Done expect(String... results) {
        Desk.Done done = run();
        assertThat(values(done.lines())).as(done.err()).containsExactlyInAnyOrder(results);
        return done;
    }

    static List<String> values(List<String> results) {
        return results.stream()
                .map(line -> line.replaceAll("\"\\w+\":|[{}\"]", "").replace(',', ' '))
                .toList();
    }

    Status status() {
        Pipeline pipeline = desk.pipeline("p.yaml");
        try (Stores stores = RedisStores.connect(RedisServer.shared().url())) {
            return Engines.forReading(pipeline, stores.of(name)).status();
        }
    }
}
