package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaTest {
    private static final int ROWS = 60_000;

    @TempDir
    Path folder;

    private Command tenon(Object... arguments) {
        return Command.tenon(arguments).in(folder);
    }

    private void pipeline(String name, String from, String to) throws IOException {
        Files.writeString(folder.resolve(name + ".yaml"), """
                name: %s-%s
                sources:
                  rows: {columns: {id: long, kind: long}, from: %s}
                query: SELECT id, kind FROM rows
                to: %s
                """.formatted(
                        name, UUID.randomUUID().toString().substring(0, 8), from, to));
    }

    /** As its log has them. */
    private long rowsInSilver() {
        long rows = 0;
        for (int version = 0; ; version++) {
            try {
                for (JsonNode action : Json.parseLines(
                        Files.readString(folder.resolve("silver/_delta_log/%020d.json".formatted(version))))) {
                    if (action.at("/add/dataChange").asBoolean()) {
                        rows += Json.parseLines(action.at("/add/stats").asText())
                                .get(0)
                                .get("numRecords")
                                .asLong();
                    }
                }
            } catch (IOException noSuchVersion) {
                return rows;
            }
        }
    }

    @Test
    void eachRowGoesFromTableToTableOnceThroughAKillAndACompaction() throws IOException {
        Files.write(
                folder.resolve("rows.jsonl"),
                IntStream.range(0, ROWS)
                        .mapToObj(id -> "{\"id\":%d,\"kind\":%d}".formatted(id, id % 2))
                        .toList());
        pipeline("load", "{file: rows.jsonl}", "{delta: {path: bronze}}");
        pipeline("copy", "{delta: {path: bronze}}", "{delta: {path: silver, partition-by: [kind], commit-every: 0s}}");
        pipeline("show", "{delta: {path: silver}}", "console");
        String redis = RedisServer.shared().url();
        assertThat(tenon("run", "load.yaml").run().expectSuccess().err()).hasLineCount(1);

        try (Running killed = tenon("run", "copy.yaml", "--redis", redis).start()) {
            Await.until("the first commit", () -> rowsInSilver() > 0 || !killed.isAlive());
            assertThat(killed.isAlive()).as(killed.err()).isTrue();
        }
        try (Running served =
                tenon("serve", "copy.yaml", "--redis", redis, "--port", 0).start()) {
            Await.until("all is committed", () -> rowsInSilver() >= ROWS || !served.isAlive());
            assertThat(served.terminate().expectSuccess().err()).doesNotContain("warning");
        }
        assertThat(rowsInSilver()).isEqualTo(ROWS);
        assertThat(tenon("compact", "copy.yaml").run().expectSuccess().out()).contains("files into 2");

        try (Running shown = tenon("run", "show.yaml").start()) {
            Await.until("all is shown", () -> shown.out().lines().count() >= ROWS || !shown.isAlive());
            List<String> rows =
                    shown.terminate().expectSuccess().out().lines().sorted().toList();
            assertThat(rows)
                    .isEqualTo(Files.readAllLines(folder.resolve("rows.jsonl")).stream()
                            .sorted()
                            .toList());
        }
    }
}
