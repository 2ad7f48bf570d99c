package dev.tenon.blackbox.executable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.NativeOnly;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Parquet loads a part of itself by name for each type and encoding, and a checkpoint has lists, maps and structs. */
@NativeOnly
class DeltaTypesTest {
    private static final String COLUMNS =
            "{id: long, s: string, d: decimal, f: double, b: boolean, day: date, ts: timestamp}";
    private static final String ROW = "{\"id\":%d,\"s\":\"é\",\"d\":1.5,\"f\":0.25,\"b\":true,"
            + "\"day\":\"2024-02-29\",\"ts\":\"2024-02-29T10:00:00Z\"}";

    @TempDir
    Path folder;

    @Test
    void everyTypeIsReadBackThroughACheckpoint() throws IOException {
        Path log = folder.resolve("table/_delta_log");
        Command write = tenon("{cloudevents: {type: row}}", "{delta: {path: table, commit-every: 0s}}", "serve");
        List<String> rows = new ArrayList<>();
        try (Replica replica = Replica.start(write).awaitReady()) {
            for (int version = 1; version <= 11; version++) {
                Path commit = log.resolve("%020d.json".formatted(version));
                rows.add(ROW.formatted(version));
                replica.post(Event.of("row", "e" + version, ROW.formatted(version)))
                        .expectSuccess();
                Await.until(commit + " is written", () -> Files.exists(commit));
            }
            assertThat(replica.process().terminate().expectSuccess().err()).doesNotContain("warning");
        }
        assertThat(log.resolve("%020d.checkpoint.parquet".formatted(10))).exists();

        try (Running read = tenon("{delta: {path: table}}", "console", "run").start()) {
            Await.until("all is read", () -> read.out().lines().count() >= rows.size() || !read.isAlive());
            assertThat(read.terminate().expectSuccess().out().lines().map(row -> row.replaceAll("1\\.50*", "1.5")))
                    .containsExactlyInAnyOrderElementsOf(rows);
        }
    }

    private Command tenon(String from, String to, String command) throws IOException {
        Files.writeString(folder.resolve(command + ".yaml"), """
                name: types
                sources:
                  rows: {columns: %s, from: %s}
                query: SELECT * FROM rows
                to: %s
                """.formatted(COLUMNS, from, to));
        return Command.tenon(command, command + ".yaml", "--state", command + "-state")
                .in(folder);
    }
}
