package dev.tenon.tools.why;

import static dev.tenon.tools.why.Rig.change;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.Store;
import dev.tenon.tools.archive.Desk;
import dev.tenon.tools.wiring.Engines;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no archive, an explanation comes from a bounded record, and says where that ends. */
class RecentOutcomesTest {
    private static final String PAID =
            "SELECT a.k, b.id FROM a LEFT JOIN b ON b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND";

    private Desk desk;

    @BeforeEach
    void open(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void anOutcomeIsToldThoughTheRowCameBeforeTheRecordStarts(int shards) {
        Rig rig = rig(PAID, "shards: " + shards)
                .send("a1", "paid", 1, 10)
                .send("a2", "unpaid", 1, 10)
                .send("a3", "long ago", 1, 10)
                .send("b3", "long ago", 1, 10)
                .send("a5", "z", 1, 13)
                .send("b5", "z", 1, 13)
                .tick()
                .forgetOutcomes()
                .send("b1", "paid", 1, 12);
        assertThat(rig.told("long ago"))
                .contains("; no result on record.", "It has matched in b, but its partner is no longer on record.");

        rig.send("a4", "z", 1, 40).send("b4", "z", 1, 40).tick();
        assertThat(rig.told("paid"))
                .startsWith("Found with k 'paid': 1 row of a (matched) and 1 row of b (matched); 1 result on record.")
                .contains("The state had a row of a with k 'paid'", "The result is {\"k\":\"paid\",\"id\":\"b1\"}");
        assertThat(rig.told("unpaid"))
                .contains("1 row of a (unmatched in b)", "The result is {\"k\":\"unpaid\",\"id\":null}");
        assertThat(rig.told("long ago"))
                .startsWith("Tenon no longer knows whether a row of a or b came with k 'long ago'")
                .contains("is whole only after 2025-03-02T13:00:");
    }

    @Test
    void moreThanTheLatestTenLateRejectedAndFilteredRowsAreTold() {
        Rig rig = rig(PAID + " WHERE a.v > 0")
                .send("a0", "z", 1, 40)
                .send("b0", "z", 1, 40)
                .tick();
        for (int i = 0; i < 12; i++) {
            rig.send("al" + i, "k" + i, 1, 1)
                    .send("ar" + i, "k" + i, "\"many\"", 40)
                    .send("af" + i, "k" + i, 0, 40);
        }

        assertThat(rig.told("k0"))
                .startsWith("Found with k 'k0': 3 rows of a (1 rejected, 1 late, 1 filtered); no result.");
    }

    @Test
    void aLookupIsToldAsItWasThoughTheTableHasChanged() {
        Rig rig = rig("SELECT a.k, t.v FROM a LEFT JOIN t ON t.k = a.k")
                .send(change("r", "t1", "x", 7, 0))
                .send("a1", "x", 1, 1)
                .send("a2", "y", 1, 1)
                .send(change("u", "t2", "x", 8, 2))
                .send(change("u", "t3", "y", 9, 3));

        assertThat(rig.told("x")).contains("It matched the row of t with k 'x', v 7.", "{\"k\":\"x\",\"v\":7}");
        assertThat(rig.told("y")).contains("It did not find a partner in t", "{\"k\":\"y\",\"v\":null}");
    }

    /** The last release keeps no record, and passes the header's numbers on as they are. */
    @Test
    void rowsThatAnEarlierReleaseTookAreNotSaidNeverToHaveCome() {
        Rig rig = rig(PAID);
        new StateAccess(rig.store).amend(transaction -> {
            transaction.header().feed(rig.pipeline.sources().get(0)).accepted++;
            return true;
        });
        assertThat(rig.told("x")).startsWith("Tenon no longer knows").contains("an earlier release took them");

        rig.send("a1", "y", 1, 1);
        assertThat(rig.told("x")).startsWith("Tenon no longer knows").contains("is whole only after");
        assertThat(rig.told("y")).contains("Event a1 of a has");
    }

    @Test
    void afterAnEditOfTheColumnsEarlierRowsAreNotMisread() {
        Rig rig = rig("SELECT a.k FROM a").send("a1", "x", 1, 1);
        Pipeline edited = desk.write(
                        "q.yaml",
                        Rig.file("SELECT a.k FROM a").replace("id: string, k: string", "k: string, id: string"))
                .pipeline("q.yaml");

        assertThat(Explanations.live(
                                Engines.forReading(edited, rig.store), Question.of(edited.plan(), List.of("k=a1")), 1)
                        .summary())
                .startsWith("Tenon no longer knows");
    }

    @Test
    void theRecordKeepsToItsShareOfTheLimitAndToItsRate() {
        Rig rig = new Rig(pipeline("SELECT a.k FROM a"), null, Rig.limitedTo(16 * 32_000));
        for (int i = 0; i < 5; i++) {
            rig.sleep(10_000_000);
            sendMany(rig, i * 5000, 5000);
            assertThat(recordedBytes(rig)).isBetween(20_000L, 32_000L);
        }

        assertThat(rig.told("k=k20300")).contains("The result is {\"k\":\"k20300\"}");
        assertThat(rig.told("k=k24999")).startsWith("Tenon no longer knows");
        assertThat(rig.engine.status().stateBytes()).isZero();
    }

    @Test
    void nothingOfItIsLeftOnceAllInputHasEnded() {
        Rig rig = rig(PAID).send("a1", "x", 1, 1);
        assertThat(recordedBytes(rig)).isPositive();

        rig.engine
                .ingest(rig.pipeline.sources().stream()
                        .<Input>map(Input.End::new)
                        .toList())
                .join();
        rig.tick();

        assertThat(rig.results).hasSize(1);
        assertThat(recordedBytes(rig)).isZero();
        assertThat(rig.told("x")).startsWith("Tenon no longer knows");
    }

    @Test
    void aRowThatAHotKeyHoldsUpIsSaidToWait() {
        Rig rig = rig("SELECT a.id AS a, b.id AS b FROM a JOIN b ON a.k = b.k", "retention: 1h");
        String wide = "w".repeat(400_000);
        for (int i = 0; i < 80; i++) {
            rig.send("b" + i, "x", 1, 1);
        }
        rig.send("a", "a1", Rig.row(wide, "x", 1, 1));
        assertThat(rig.results).hasSizeLessThan(80);

        assertThat(rig.told("x"))
                .contains(
                        "1 row of a (waiting for b)",
                        "It has not yet met all its partners in b",
                        "may not have been made yet");
        assertThat(rig.tick().told("x")).contains("1 row of a (matched)").doesNotContain("may not have been made yet");
    }

    private static void sendMany(Rig rig, int first, int count) {
        Split split = new Split("0", false);
        rig.engine
                .ingest(IntStream.range(first, first + count)
                        .<Input>mapToObj(i -> new Input.StreamRow(
                                rig.pipeline.sources().get(0),
                                new Origin.Offset(split, i),
                                new Object[] {"", "k" + i, 1L, 0L},
                                null))
                        .toList())
                .join();
    }

    private static long recordedBytes(Rig rig) {
        long bytes = 0;
        for (int segment = 0; segment < 32; segment++) {
            String map = "outcomes:" + segment;
            List<byte[]> fields = load(rig, map, List.of());
            bytes += fields.isEmpty()
                    ? 0
                    : load(rig, map, fields).stream()
                            .mapToLong(page -> page.length)
                            .sum();
        }
        return bytes;
    }

    private static List<byte[]> load(Rig rig, String map, List<byte[]> fields) {
        return rig.store
                .load(Store.ANY_VERSION, List.of(new Store.Read(map, fields)))
                .get(0);
    }

    private Rig rig(String query, String... lines) {
        return new Rig(pipeline(query, lines), null);
    }

    private Pipeline pipeline(String query, String... lines) {
        return desk.write("p.yaml", Rig.file(query, lines)).pipeline("p.yaml");
    }
}
