package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Where Kvrocks differs from Redis. What they share is in the tests that run on each {@link Backend}. */
class KvrocksTest {
    private static final byte[] FIELD = {1};
    private static final int MAPS = 1000;

    /** A bare script writes command by command, and a kill in its course would leave some maps ahead of others. */
    @Test
    void aCommitIsWholeOrAbsentAfterAKill() {
        try (RedisServer kvrocks = RedisServer.kvrocks()) {
            for (int round = 0; round < 3; round++) {
                try (RedisStores stores = RedisStores.connect(kvrocks.url())) {
                    Store store = stores.of("killed-" + round);
                    AtomicLong acknowledged = new AtomicLong();
                    CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> {
                        while (store.commit(commitAfter(acknowledged.get())) != null) {
                            acknowledged.incrementAndGet();
                        }
                    });
                    Await.until("some commits are made", () -> acknowledged.get() >= 3 || writing.isDone());
                    kvrocks.kill();
                    assertThatThrownBy(writing::join).hasCauseInstanceOf(Refusal.class);
                    kvrocks.restart();

                    long stateVersion = store.head(1, 0).stateVersion();
                    assertThat(stateVersion).isBetween(Math.max(3, acknowledged.get()), acknowledged.get() + 1);
                    assertThat(store.load(
                                    stateVersion,
                                    maps().map(map -> new Store.Read(map, List.of(FIELD)))
                                            .toList()))
                            .map(values -> new String(values.get(0), UTF_8))
                            .containsOnly(String.valueOf(stateVersion));
                }
            }
        }
    }

    @Test
    void erasingFollowsItsCursorThroughManyKeys() {
        Store store = Backend.KVROCKS.stores(Clock.SYSTEM).of("erased");
        store.commit(commitAfter(Store.NO_STATE));
        store.erase();
        assertThat(Backend.KVROCKS.server().cli("KEYS", "tenon:{erased}:*")).isEmpty();
    }

    @Test
    void anErrorInsideTheTransactionIsARefusal() {
        Store store = Backend.KVROCKS.stores(Clock.SYSTEM).of("mistyped");
        Backend.KVROCKS.server().cli("SET", "tenon:{mistyped}:head", "text");
        assertThatThrownBy(() -> store.head(1, 0)).isInstanceOf(Refusal.class).hasMessageContaining("WRONGTYPE");
    }

    private static Store.Commit commitAfter(long stateVersion) {
        byte[] next = String.valueOf(stateVersion + 1).getBytes(UTF_8);
        List<Store.Write> writes = maps().<Store.Write>map(map -> new Store.Put(map, List.of(FIELD, next)))
                .toList();
        return new Store.Commit(1, stateVersion, stateVersion + 1, next, writes, List.of(), 0, false);
    }

    private static Stream<String> maps() {
        return IntStream.rangeClosed(0, MAPS).mapToObj(number -> "map" + number);
    }
}
