package dev.tenon.tools.change;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the commands do with a table that is edited, or cannot be read. */
class TableCommandsTest {
    private static final String PIPELINE = """
            name: %s
            sources:
              o: {columns: {k: long}, from: {file: o.jsonl}}
            tables:
              t: {columns: {k: long, n: long}, key: [k], from: {file: t.jsonl}}
            query: SELECT o.k, t.n FROM o LEFT JOIN t ON t.k = o.k
            archive: {file: all.jsonl}
            """;

    private final String redis = " --redis " + RedisServer.shared().url();

    @TempDir
    Path folder;

    private Desk desk(String name) {
        return new Desk(folder).write("p.yaml", PIPELINE.formatted(name));
    }

    @Test
    void anEditedFileReplacesItsTableInTheStateAndInAReplay() throws IOException {
        Desk desk = desk("edited-table")
                .lines("t.jsonl", "{'k':1,'n':1}", "{'k':2,'n':1}")
                .lines("o.jsonl", "{'k':2}");
        assertThat(desk.tenon("run @p.yaml --available-now" + redis).succeeded().lines())
                .containsExactly("{\"k\":2,\"n\":1}");

        desk.lines("t.jsonl", "{'k':1,'n':2}").lines("o.jsonl", "{'k':2}", "{'k':1}", "{'k':2}");
        assertThat(desk.tenon("run @p.yaml --available-now" + redis).succeeded().lines())
                .containsExactlyInAnyOrder("{\"k\":1,\"n\":2}", "{\"k\":2,\"n\":null}");

        Files.delete(desk.path("t.jsonl"));
        assertThat(desk.tenon("replay @p.yaml").succeeded().lines())
                .containsExactlyInAnyOrder("{\"k\":1,\"n\":2}", "{\"k\":2,\"n\":null}", "{\"k\":2,\"n\":null}");
    }

    @Test
    void snapshotSaysWhatItCannotAskFor() {
        Desk desk = desk("no-snapshot").lines("t.jsonl", "{'k':1,'n':1}").lines("o.jsonl", "{'k':1}");
        desk.tenon("run @p.yaml --available-now" + redis).succeeded();

        assertThat(desk.tenon("snapshot @p.yaml customers" + redis))
                .returns(2, Desk.Done::status)
                .satisfies(done -> assertThat(done.err()).contains("has no table customers; it has t"));
        assertThat(desk.tenon("snapshot no-snapshot t" + redis))
                .returns(1, Desk.Done::status)
                .satisfies(done -> assertThat(done.err()).contains("t comes from a file"));
    }
}
