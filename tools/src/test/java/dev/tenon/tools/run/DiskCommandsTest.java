package dev.tenon.tools.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Clock;
import dev.tenon.state.DiskStores;
import dev.tenon.state.Stores;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where state goes with no Redis, and the commands that work on it there. */
class DiskCommandsTest {
    private static final String PIPELINE = """
            name: p
            sources:
              a: {columns: {k: long}, from: {file: a.jsonl}}
              b: {columns: {k: long}, from: {file: b.jsonl}}
            retention: 1h
            query: SELECT a.k FROM a JOIN b ON a.k = b.k
            to: {file: {path: out.jsonl}}
            """;

    @TempDir
    Path folder;

    private Desk desk;

    @BeforeEach
    void writeFiles() {
        desk = new Desk(folder)
                .write("p.yaml", PIPELINE)
                .lines("a.jsonl", "{'k':1}", "{'k':2}")
                .lines("b.jsonl", "{'k':1}");
    }

    @Test
    void aRunOverFilesKeepsNoStateUnlessAFolderIsNamed() {
        desk.tenon("run @p.yaml").succeeded();
        desk.tenon("check @p.yaml").succeeded();
        Desk.Done drop = desk.tenon("drop @p.yaml --yes");
        assertThat(drop.status()).isOne();
        assertThat(drop.err()).contains("p has no state in", "add --redis URL", "add --state DIR");
        assertThat(folder.resolve(".tenon/state")).doesNotExist();

        desk.tenon("run @p.yaml --state @kept").succeeded();
        assertThat(desk.tenon("run @p.yaml --state @kept").succeeded().err())
                .contains("has already finished", "tenon drop p.yaml --state kept --yes");
        desk.tenon("drop p --state @kept --yes").succeeded();
        assertThat(folder.resolve("kept/p/data")).doesNotExist();
    }

    @Test
    @SuppressWarnings("try")
    void commandsFindTheStateBesideThePipelineFileWhetherOrNotItIsHeld() {
        desk.tenon("run @p.yaml --available-now").succeeded();
        askAboutTheState();
        try (Stores held = DiskStores.open(Map.of("p", folder.resolve(".tenon/state")), Clock.SYSTEM)) {
            askAboutTheState();
            assertThat(desk.tenon("run @p.yaml --available-now").err()).contains("is already running");
        }

        desk.lines("b.jsonl", "{'k':1}", "{'k':2}")
                .tenon("run @p.yaml --available-now")
                .succeeded();
        assertThat(desk.read("out.jsonl")).containsExactly("{\"k\":1}", "{\"k\":2}");

        desk.tenon("refresh @p.yaml --rehearse @rehearsal").succeeded();
        assertThat(folder.resolve(".tenon/state").toFile().list()).containsExactly("p");
        desk.tenon("reset @p.yaml --yes").succeeded();
        assertThat(desk.tenon("history @p.yaml").succeeded().out()).contains("reset");
        assertThat(desk.tenon("run @p.yaml --available-now").succeeded().err()).contains("4 read");
    }

    @Test
    void aTrialLeavesTheOutputOfAPipelineOnDiskAlone() {
        desk.write("p.yaml", PIPELINE.replace("{file: b.jsonl}", "{cloudevents: {type: b}}"));
        desk.tenon("create @p.yaml").succeeded();
        desk.lines("out.jsonl", "{'k':7}");

        assertThat(desk.tenon("run @p.yaml --input b=@b.jsonl").err())
                .contains("an output of the live p in .tenon/state");
        assertThat(desk.read("out.jsonl")).containsExactly("{\"k\":7}");
    }

    private void askAboutTheState() {
        assertThat(desk.tenon("status @p.yaml --json").succeeded().out()).contains("\"results\":1");
        assertThat(desk.tenon("why @p.yaml --key 2").succeeded().out()).contains("waiting");
        assertThat(desk.tenon("diff @p.yaml").succeeded().out()).contains("nothing that the pipeline does has changed");
        assertThat(desk.tenon("check @p.yaml").succeeded().out()).contains("state: .tenon/state");
        assertThat(desk.tenon("resume @p.yaml").succeeded().out()).contains("has not stopped");
        assertThat(desk.tenon("dead-letters @p.yaml").succeeded().err()).contains("0 dead letters");
    }
}
