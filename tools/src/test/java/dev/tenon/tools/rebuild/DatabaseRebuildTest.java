package dev.tenon.tools.rebuild;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.PostgresServer;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseRebuildTest {
    private static final PostgresServer SERVER = PostgresServer.shared();

    @Test
    void aTableComesFromTheArchiveAndItsLogIsReadOnOrElseFromANewSnapshot(@TempDir Path folder) {
        String database = SERVER.freshDatabase();
        SERVER.sql(
                database, "CREATE TABLE t (k int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'one'), (2, 'two')");
        Desk desk = new Desk(folder).write("p.yaml", """
                name: %s
                sources:
                  a: {columns: {k: long}, from: {cloudevents: {type: a}}}
                tables:
                  t: {columns: {k: long, v: string}, key: [k], from: {postgres: {url: "%s", table: public.t}}}
                query: SELECT t.v FROM a LEFT JOIN t ON t.k = a.k
                to: {file: out.jsonl}
                archive: {file: all.jsonl}
                """.formatted(Live.freshName(), SERVER.url(database)));
        String refresh = "refresh @p.yaml --yes" + Live.REDIS;
        try (Live live = new Live(desk.pipeline("p.yaml"))) {
            live.tickUntil(status -> status.tables().get("t").ready()).post("a", "1", "{'k':1}");
        }
        SERVER.sql(database, "UPDATE t SET v = 'uno' WHERE k = 1");
        desk.write("all.jsonl", (String.join("\n", desk.read("all.jsonl")) + "\n").repeat(2));

        assertThat(desk.tenon(refresh).succeeded().out()).contains("t: from the archive");
        assertThat(desk.read("out.jsonl")).containsExactly("{\"v\":\"one\"}");
        try (Live live = new Live(desk.pipeline("p.yaml"))) {
            live.tickUntil(status -> desk.read("all.jsonl").stream()
                    .anyMatch(record -> record.contains("uno") && record.contains("\"upsert\"")));
        }

        desk.write(
                "all.jsonl",
                desk.read("all.jsonl").stream()
                        .filter(record -> !record.contains("two"))
                        .collect(Collectors.joining("\n")));
        assertThat(desk.tenon(refresh).succeeded().out()).contains("t: from a new snapshot");
        assertThat(desk.read("out.jsonl")).containsExactly("{\"v\":\"uno\"}");

        assertThat(desk.tenon(refresh.replace("--yes", "--dry-run")).out()).contains("t: from a new snapshot");

        desk.tenon("reset @p.yaml --yes" + Live.REDIS).succeeded();
        assertThat(SERVER.sql(database, "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()")
                        .strip())
                .isEqualTo("0");

        // The new state counts its snapshots from one again, and this one must still replace the archive's table.
        SERVER.sql(database, "DELETE FROM t WHERE k = 1");
        try (Live live = new Live(desk.pipeline("p.yaml"))) {
            live.tickUntil(status -> status.tables().get("t").ready());
        }
        assertThat(desk.tenon("replay @p.yaml").succeeded().out()).isEqualTo("{\"v\":null}\n");
    }
}
