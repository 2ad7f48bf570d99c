package dev.tenon.tools.run;

import static dev.tenon.tools.run.Job.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Delta table is written only by a state whose past fits it. */
class DeltaHistoryTest {
    private Job job;

    @BeforeEach
    void writeAnOrder(@TempDir Path folder) {
        job = new Job(folder).append("orders/1.jsonl", row("a", 0));
        withShards(1);
    }

    private void withShards(int shards) {
        job.desk.write("p.yaml", """
                name: %s
                shards: %d
                sources:
                  orders: {columns: {id: string}, from: {file: orders}}
                query: SELECT id FROM orders
                to: {delta: {path: out}}
                """.formatted(job.name, shards));
    }

    @Test
    void aRunOverFilesAddsOtherFilesButNotTheSameAgain() {
        job.desk.tenon("run @p.yaml").succeeded();
        job.append("next.jsonl", row("b", 1))
                .desk
                .tenon("run @p.yaml --input orders=@next.jsonl")
                .succeeded();

        assertRefused(job.desk.tenon("run @p.yaml"), "these very files");
        assertThat(rows()).containsExactlyInAnyOrder("a", "b");

        DeltaTables.clear(job.desk.path("out").toString());
        job.desk.tenon("run @p.yaml").succeeded();
        assertThat(rows()).containsExactly("a");
    }

    @Test
    void aNewStateAddsToTheTableOfAnotherOnlyAfterAReset() {
        job.run();
        tenon("drop").succeeded();

        assertRefused(job.call("--available-now"), "another state of " + job.name, "tenon reset");
        assertRefused(job.call("--available-now"), "another state");
        assertThat(rows()).containsExactly("a");

        tenon("reset").succeeded();
        job.run();
        assertThat(rows()).containsExactly("a", "a");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aStateThatIsBehindItsTableStops(int shards) {
        withShards(shards);
        job.run();
        job.append("orders/2.jsonl", row("b", 1)).run();
        try (Stores stores = RedisStores.connect(RedisServer.shared().url())) {
            new StateAccess(stores.of(job.name))
                    .amendEach(transaction ->
                            transaction.header().lastBatch = Math.max(0, transaction.header().lastBatch - 1));
        }

        assertRefused(job.append("orders/3.jsonl", row("c", 2)).call("--available-now"), "an old copy");

        assertThat(rows()).containsExactlyInAnyOrder("a", "b");
    }

    private Desk.Done tenon(String command) {
        return job.desk.tenon(
                command + " @p.yaml --yes --redis " + RedisServer.shared().url());
    }

    private static void assertRefused(Desk.Done done, String... words) {
        assertThat(done.status()).as(done.err()).isEqualTo(1);
        assertThat(done.err()).contains(words);
    }

    private List<String> rows() {
        List<String> rows = new ArrayList<>();
        DeltaTables.read(job.desk.path("out").toString(), json -> rows.add(new String(json.text(), UTF_8)));
        return Job.values(rows);
    }
}
