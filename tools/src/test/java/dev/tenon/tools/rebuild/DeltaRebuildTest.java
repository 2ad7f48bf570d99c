package dev.tenon.tools.rebuild;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.tools.archive.Desk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaRebuildTest {
    private static final String BRONZE = """
            name: %s
            sources:
              a: {columns: {k: long, d: decimal, j: json, ts: timestamp(millis)}, time: ts, watermark: 1s, from: {file: a.jsonl}}
            tables:
              t: {columns: {k: long, v: string}, key: [k], from: {file: t.jsonl}}
            query: SELECT a.k, a.d, a.j, t.v, a.ts FROM a LEFT JOIN t FOR SYSTEM_TIME AS OF a.ts ON t.k = a.k
            to: {delta: {path: out}}
            archive: {delta: {path: all}}
            late: {delta: {path: late}}
            rejected: {delta: {path: rejected}}
            """.formatted(Live.freshName());
    private static final String SILVER = """
            name: %s
            sources:
              s: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 0s, from: {delta: {path: out}}}
              u: {columns: {k: long, ts: timestamp(millis)}, time: ts, watermark: 1m, from: {file: a.jsonl}}
            query: SELECT s.k, s.ts FROM s JOIN u ON u.k = s.k AND u.ts = s.ts
            to: {file: silver.jsonl}
            """.formatted(Live.freshName());

    @Test
    void tablesServeAsArchiveTargetAndSource(@TempDir Path folder) throws IOException {
        Desk desk = new Desk(folder)
                .write("p.yaml", BRONZE)
                .write("silver.yaml", SILVER)
                .lines(
                        "a.jsonl",
                        "{'k':1,'d':1.50,'j':{'x':[1]},'ts':10000}",
                        "{'k':2,'ts':20000}",
                        "{'k':3,'ts':1000}",
                        "{'k':'x'}")
                .lines("t.jsonl", "{'k':1,'v':'one'}");
        String refresh = "refresh @p.yaml" + Live.REDIS;
        desk.tenon("run @p.yaml" + Live.REDIS).succeeded();
        assertThat(rows(desk, "late")).singleElement().asString().contains("a.jsonl:3");
        assertThat(rows(desk, "rejected")).singleElement().asString().contains("a.jsonl:4");

        desk.write("whole.jsonl", desk.tenon("replay @p.yaml").succeeded().out());
        assertThat(desk.tenon("compare @whole.jsonl @out --json").out()).contains("\"onlyInA\":1,\"onlyInB\":0");

        desk.tenon("refresh @silver.yaml --yes" + Live.REDIS).succeeded();
        assertThat(desk.read("silver.jsonl")).hasSize(2);

        Files.move(desk.path("a.jsonl"), desk.path("gone"));
        assertThat(desk.tenon(refresh + " --rehearse @trial").succeeded().out())
                .contains("a: from the archive", "trial/out: 2 rows");
        assertThat(desk.tenon(refresh + " --yes --with-late").succeeded().out())
                .contains("which one commit deletes", "(silver.yaml)");
        desk.tenon("compare @whole.jsonl @p.yaml").succeeded();

        desk.write(
                "p.yaml",
                BRONZE.replace("a.ts FROM", "a.ts, a.k * 2 AS twice FROM")
                        .replace("t.k = a.k", "t.k = a.k WHERE a.k = 2"));
        assertThat(desk.tenon(refresh + " --yes --with-late").succeeded().out())
                .contains("the old one is kept as out.before-");
        assertThat(rows(desk, "out")).singleElement().asString().contains("\"twice\":4");

        Files.move(desk.path("gone"), desk.path("a.jsonl"));
        assertThat(desk.tenon("refresh @silver.yaml --yes" + Live.REDIS).err())
                .contains("refused", "s: 1 of the 2 inputs that it has had is gone");
    }

    @Test
    void aSourceWhoseRowsWereDeletedComesFromTheArchive(@TempDir Path folder) {
        Desk desk = new Desk(folder)
                .write("p.yaml", BRONZE)
                .lines("t.jsonl")
                .lines("a.jsonl", "{'k':1,'d':null,'j':null,'ts':10000}", "{'k':2,'ts':20000}")
                .write(
                        "silver.yaml",
                        SILVER.replaceAll("name: .*", "name: " + Live.freshName())
                                        .replace("{file: a.jsonl}", "{delta: {path: out}}")
                                + "archive: {file: all.jsonl}");
        desk.tenon("run @p.yaml").succeeded();
        try (Live live = new Live(desk.pipeline("silver.yaml"))) {
            live.tickUntil(status -> status.results() == 2);
        }
        List<String> before = desk.read("silver.jsonl");
        DeltaTables.clear(desk.path("out").toString());

        assertThat(desk.tenon("refresh @silver.yaml --yes" + Live.REDIS)
                        .succeeded()
                        .out())
                .contains("s: from the archive: 2 rows");
        assertThat(desk.read("silver.jsonl")).containsExactlyInAnyOrderElementsOf(before);
    }

    @Test
    void aTableWhoseKeyIsNotUniqueStopsARunAndIsNamedBeforeARefreshChangesAnything(@TempDir Path folder) {
        Desk desk = new Desk(folder)
                .lines("t.jsonl", "{'k':1,'v':'one'}", "{'k':1,'v':'other'}", "{'k':2,'v':'two'}")
                .lines("a.jsonl", "{'k':2}", "{'k':3}")
                .write("fill.yaml", """
                        name: fill
                        sources: {s: {columns: {k: long, v: string}, from: {file: t.jsonl}}}
                        query: SELECT k, v FROM s
                        to: {delta: {path: t}}
                        """)
                .write("p.yaml", """
                        name: %s
                        sources: {a: {columns: {k: long}, from: {file: a.jsonl}}}
                        tables: {t: {columns: {k: long, v: string}, key: [k], from: {delta: {path: t}}}}
                        query: SELECT t.v FROM a LEFT JOIN t ON t.k = a.k
                        to: {file: out.jsonl}
                        """.formatted(Live.freshName()));
        desk.tenon("run @fill.yaml").succeeded();

        assertThat(desk.tenon("run @p.yaml"))
                .returns(1, Desk.Done::status)
                .satisfies(done -> assertThat(done.err()).contains("is not unique"));
        assertThat(desk.tenon("refresh @p.yaml --yes" + Live.REDIS).err()).contains("refused", "is not unique");
        desk.tenon("refresh @p.yaml --yes --accept-loss" + Live.REDIS).succeeded();
        assertThat(desk.read("out.jsonl")).containsExactlyInAnyOrder("{\"v\":\"two\"}", "{\"v\":null}");
    }

    @Test
    void theArchiveOfATableThatWasReplacedGivesTheNewOne(@TempDir Path folder) throws IOException {
        Desk desk = new Desk(folder).write("fill.yaml", """
                        name: fill
                        sources: {s: {columns: {k: long, v: string}, from: {file: t.jsonl}}}
                        query: SELECT k, v FROM s
                        to: {delta: {path: t}}
                        """).write("p.yaml", """
                        name: %s
                        sources: {a: {columns: {k: long}, from: {file: a.jsonl}}}
                        tables: {t: {columns: {k: long, v: string}, key: [k], from: {delta: {path: t}}}}
                        query: SELECT t.v FROM a LEFT JOIN t ON t.k = a.k
                        archive: {file: all.jsonl}
                        """.formatted(Live.freshName()));
        String run = "run @p.yaml --available-now" + Live.REDIS;
        desk.lines("t.jsonl", "{'k':1,'v':'old'}", "{'k':2,'v':'old'}")
                .tenon("run @fill.yaml")
                .succeeded();
        assertThat(desk.lines("a.jsonl", "{'k':1}").tenon(run).succeeded().lines())
                .containsExactly("{\"v\":\"old\"}");

        Files.move(desk.path("t"), desk.path("old"));
        desk.lines("t.jsonl", "{'k':2,'v':'new'}").tenon("run @fill.yaml").succeeded();
        assertThat(desk.lines("a.jsonl", "{'k':1}", "{'k':1}", "{'k':2}")
                        .tenon(run)
                        .succeeded()
                        .lines())
                .containsExactlyInAnyOrder("{\"v\":null}", "{\"v\":\"new\"}");
        assertThat(desk.tenon("replay @p.yaml").succeeded().lines())
                .containsExactlyInAnyOrder("{\"v\":null}", "{\"v\":null}", "{\"v\":\"new\"}");
    }

    private static List<String> rows(Desk desk, String table) {
        List<String> rows = new ArrayList<>();
        DeltaTables.read(desk.path(table).toString(), json -> rows.add(new String(json.text(), UTF_8)));
        return rows;
    }
}
