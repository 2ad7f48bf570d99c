package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Await;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is particular to state on disk: it lasts, has one holder, stays small, and other commands reach it. */
class DiskStoresTest {
    private static final byte[] BYTES = {0, -1, 2};
    private static final long HOUR = 3600 * ManualClock.SECOND;

    private final ManualClock clock = new ManualClock();

    @TempDir
    Path root;

    @Test
    void theFilesAsTheyAreAtAnAcknowledgementHoldEverythingButClaims() throws IOException {
        Store.OutboxSize size;
        try (Stores stores = hold(root)) {
            Store store = stores.of("p");
            List<Store.OutputBatch> batches = List.of(
                    new Store.OutputBatch(1, BYTES), new Store.OutputBatch(2, BYTES), new Store.OutputBatch(3, BYTES));
            List<Store.Write> writes =
                    List.of(put("m", "a"), put("brief", "a"), new Store.Expire("brief", clock.nowMicros() + HOUR));
            store.commit(new Store.Commit(1, Store.NO_STATE, 5, BYTES, writes, batches, HOUR, false));
            commit(store.shard(1, 2), put("m", "b"));
            size = store.settle(List.of(
                    new Store.Settled(1, null, BYTES, 4, "too large"),
                    new Store.Settled(2, new byte[] {7}, null, 0, "401")));
            copyAsACrashLeavesIt(root.resolve("copy"));
        }
        try (Stores stores = hold(root.resolve("copy"))) {
            Store store = stores.of("p");
            assertThat(store.head(0, 0).stateVersion()).isEqualTo(5);
            assertThat(store.head(0, 0).header()).isEqualTo(BYTES);
            assertThat(store.head(0, 0).outbox()).isEqualTo(size);
            assertThat(store.deadLetters(0, 8)).containsExactly(BYTES);
            assertThat(store.claim(3, 8, HOUR).batches())
                    .extracting(Store.OutputBatch::sequence)
                    .containsExactly(2L, 3L);
            assertThat(fields(store, "m")).containsExactly("a");
            assertThat(fields(store.shard(1, 2), "m")).containsExactly("b");
            assertThat(fields(store, "brief")).containsExactly("a");
            clock.sleep(HOUR);
            assertThat(fields(store, "brief")).isEmpty();
        }
    }

    @Test
    void nothingIsAcknowledgedIntoAFileThatWasRemoved() throws IOException {
        try (Stores stores = hold(root)) {
            commit(stores.of("p"), put("m", "a"));
            Files.delete(root.resolve("p/data"));
            assertThatThrownBy(() -> commit(stores.of("p"), put("m", "b")))
                    .hasMessageContaining("removed or replaced while the pipeline ran");
        }
    }

    @Test
    void aPassOverAMapGoesOnAfterARestart() {
        Store.Scanned first;
        try (Stores stores = hold(root)) {
            commit(stores.of("p"), put("m", "a"), put("m", "b"), put("m", "c"), put("m2", "d"));
            first = stores.of("p").scan("m", "", 2);
        }
        try (Stores stores = hold(root)) {
            Store.Scanned second = stores.of("p").scan("m", first.cursor(), 2);
            assertThat(texts(first.fields())).containsExactly("a", "b");
            assertThat(texts(second.fields())).containsExactly("c");
            assertThat(second.cursor()).isEmpty();
        }
    }

    @Test
    void aCommitThatFailsHalfWayLeavesNothing() {
        try (Stores stores = hold(root)) {
            Store store = stores.of("p");
            commit(store, put("m", "a"));
            Store.Write fieldWithNoValue = new Store.Put("m", List.of(BYTES));
            assertThatThrownBy(() -> commit(store, put("m", "b"), fieldWithNoValue))
                    .isInstanceOf(RuntimeException.class);
            assertThat(store.head(0, 0).stateVersion()).isEqualTo(1);
            assertThat(fields(store, "m")).containsExactly("a");
        }
    }

    @Test
    void anInterruptedCallerDoesNotCloseTheFile() {
        try (Stores stores = hold(root)) {
            Thread.currentThread().interrupt();
            commit(stores.of("p"), put("m", "a"));
            assertThat(Thread.interrupted()).isTrue();
            assertThat(fields(stores.of("p"), "m")).containsExactly("a");
        }
    }

    /** Each commit leaves one small field for good, which would keep its whole chunk if nothing moved it. */
    @Test
    void theFileStaysNearTheSizeOfWhatItHolds() throws IOException {
        long seed = System.nanoTime();
        System.out.println("seed " + seed);
        Random random = new Random(seed);
        int commits = Integer.getInteger("commits", 600);
        try (Stores stores = hold(root)) {
            for (int i = 0; i < commits; i++) {
                Store.Write churn =
                        new Store.Put("rows", List.of(new byte[] {(byte) random.nextInt(8)}, new byte[100_000]));
                commit(
                        stores.of("p"),
                        churn,
                        new Store.Put("kept", List.of(("" + random.nextLong()).getBytes(UTF_8), new byte[2_000])));
            }
            assertThat(Files.size(root.resolve("p/data"))).isLessThan(15_000_000L + 3L * commits * 2_000);
            assertThat(fields(stores.of("p"), "kept")).hasSize(commits);
        }
    }

    @Test
    void aFileThatWasCutShortOrRemovedIsNotTakenForAnEarlierState() throws IOException {
        long earlier;
        try (Stores stores = hold(root)) {
            commit(stores.of("p"), put("m", "a"));
            earlier = Files.size(root.resolve("p/data"));
            commit(stores.of("p"), put("m", "b"));
        }
        try (RandomAccessFile file = new RandomAccessFile(root.resolve("p/data").toFile(), "rw")) {
            file.setLength(earlier);
        }
        assertThatThrownBy(() -> hold(root)).hasMessageContaining("is damaged: it lacks commits");
        Files.delete(root.resolve("p/data"));
        assertThatThrownBy(() -> hold(root)).hasMessageContaining("is damaged: its file data is gone");
    }

    @Test
    void aSecondHolderIsRefusedAndAnotherPipelineIsNot() {
        try (Stores first = hold(root)) {
            assertThatThrownBy(() -> hold(root))
                    .isInstanceOf(Refusal.class)
                    .hasMessageContaining(
                            "p is already running in another process (%d)",
                            ProcessHandle.current().pid());
            DiskStores.open(Map.of("q", root), clock).close();
            commit(first.of("p"), put("m", "a"));
        }
        hold(root).close();
    }

    @Test
    void aFolderThatCannotBeMadeNamesBothWaysOut() throws IOException {
        assertThatThrownBy(() -> hold(Files.createFile(root.resolve("file")).resolve("state")))
                .hasMessageContainingAll("cannot keep the state of p", "--state DIR", "--ephemeral");
    }

    @Test
    void aCommandReachesTheStateBeforeWhileAndAfterItIsHeldHoweverLongItsPath() throws IOException {
        Path deep = root.resolve("x".repeat(120));
        try (Stores visited = DiskClientStores.open(name -> deep, clock)) {
            Store store = visited.of("p");
            assertThat(store.head(0, 0).header()).isNull();
            assertThat(deep).doesNotExist();
            commit(store, put("m", "before"));
            try (Stores held = hold(deep)) {
                commit(held.of("p"), put("m", "held"));
                commit(store, new Store.Put("m", List.of("while".getBytes(UTF_8), new byte[1 << 20])));
                assertThat(fields(held.of("p"), "m")).containsExactly("before", "held", "while");
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(deep.resolve("p"))))
                        .isEqualTo("rwx------");
            }
            assertThat(fields(store, "m")).containsExactly("before", "held", "while");
            store.erase();
        }
        assertThat(DiskClientStores.hasState(deep, "p")).isFalse();
    }

    @Test
    void shardsThatCommitAtOnceLoseNothing() {
        try (Stores stores = hold(root)) {
            List<Thread> threads = IntStream.range(0, 4)
                    .mapToObj(shard -> new Thread(() -> IntStream.range(0, 25)
                            .forEach(i -> commit(stores.of("p").shard(shard, 4), put("m", "" + i)))))
                    .toList();
            threads.forEach(Thread::start);
            Await.until("all have committed", () -> threads.stream().noneMatch(Thread::isAlive));
            IntStream.range(0, 4)
                    .forEach(shard -> assertThat(fields(stores.of("p").shard(shard, 4), "m"))
                            .hasSize(25));
        }
    }

    private Stores hold(Path folder) {
        return DiskStores.open(Map.of("p", folder), clock);
    }

    private void copyAsACrashLeavesIt(Path copy) throws IOException {
        Files.createDirectories(copy.resolve("p"));
        for (String file : List.of("p/data", "p/synced")) {
            Files.copy(root.resolve(file), copy.resolve(file));
        }
    }

    private static void commit(Store store, Store.Write... writes) {
        long stateVersion = store.head(0, 0).stateVersion();
        assertThat(store.commit(new Store.Commit(
                        1, stateVersion, stateVersion + 1, BYTES, List.of(writes), List.of(), 0, false)))
                .isNotNull();
    }

    private static Store.Write put(String map, String field) {
        return new Store.Put(map, List.of(field.getBytes(UTF_8), BYTES));
    }

    private static List<String> fields(Store store, String map) {
        return texts(store.load(Store.ANY_VERSION, List.of(new Store.Read(map, List.of())))
                .get(0));
    }

    private static List<String> texts(List<byte[]> fields) {
        return fields.stream().map(field -> new String(field, UTF_8)).toList();
    }
}
