package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.state.Backend;
import dev.tenon.state.ManualClock;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Refusal;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A Redis that could lose a commit takes none, and one that refuses is described by its cause. */
class RedisSettingsTest {
    private final RedisServer redis = RedisServer.local();
    private final RedisStores stores = RedisStores.connect(redis.url());
    private final ManualClock clock = new ManualClock();
    private final Timeline timeline = new Timeline("p", Backend.onClock(stores.of("p"), clock), clock, file(LEFT_JOIN));

    @AfterEach
    void stop() {
        stores.close();
        redis.close();
    }

    @Test
    void aServerThatForgetsIsRefusedUnlessItHasAReplicaOrTheUserAcceptsThat() {
        redis.cli("CONFIG", "SET", "appendonly", "no");
        assertThatThrownBy(stores::check)
                .hasMessageContainingAll("neither an append-only file nor a replica", "--ephemeral");
        try (RedisStores accepting = RedisStores.connect(redis.url() + "?ephemeral=true")) {
            accepting.check();
        }
        try (RedisServer unused = redis.startReplica()) {
            redis.awaitReplicas(1);
            stores.check();
            timeline.send(row("a1", 0)).send(row("b1", 0)).expect("a1 b1");
        }
    }

    @Test
    void settingsThatChangeWhileItRunsHoldCommitsUntilTheyAreMended() {
        timeline.send(row("a1", 0));
        redis.cli("CONFIG", "SET", "appendonly", "no");
        awaitRefusal("set appendonly to yes");
        redis.cli("CONFIG", "SET", "appendonly", "yes", "maxmemory-policy", "allkeys-lru");
        awaitRefusal("has maxmemory-policy allkeys-lru");
        redis.cli("CONFIG", "SET", "maxmemory-policy", "noeviction");
        timeline.send(row("b1", 0)).expect("a1 b1");
    }

    @Test
    void aServerThatAnswersAndRefusesIsNotCalledOutOfReach() {
        timeline.send(row("a1", 0));
        redis.cli("CONFIG", "SET", "min-replicas-to-write", "1");
        awaitRefusal("fewer replicas than its min-replicas-to-write");
        redis.cli("CONFIG", "SET", "min-replicas-to-write", "0", "lua-time-limit", "10");

        CompletableFuture<String> endless =
                CompletableFuture.supplyAsync(() -> redis.cli("EVAL", "while true do end", "0"));
        awaitRefusal("is running a long script (BUSY)");
        redis.cli("SCRIPT", "KILL");
        assertThatThrownBy(endless::join).hasCauseInstanceOf(UncheckedIOException.class);

        // A snapshot that is killed counts as one that could not be written.
        redis.cli("CONFIG", "SET", "save", "3600 1", "rdb-key-save-delay", "60000000");
        redis.cli("BGSAVE");
        redis.process().children().forEach(ProcessHandle::destroyForcibly);
        awaitRefusal("cannot write to its disk, and so takes no commit (MISCONF)");
        redis.cli("CONFIG", "SET", "save", "");
        timeline.send(row("b1", 0)).expect("a1 b1");
    }

    @Test
    void stateMayTakeHalfOfMaxmemory() {
        stores.check();
        assertThat(stores.defaultStateLimit(1)).isEqualTo(Long.MAX_VALUE);
        redis.cli("CONFIG", "SET", "maxmemory", "100mb");
        stores.check();
        assertThat(stores.defaultStateLimit(4)).isEqualTo(50 << 20);
    }

    /** Each try is a repeat, which is counted by a commit and joins nothing. */
    private void awaitRefusal(String words) {
        Await.until("a commit is refused: " + words, () -> {
            try {
                timeline.send(row("a1", 0));
                return false;
            } catch (Refusal refusal) {
                assertThat(refusal.reason()).isEqualTo(Refusal.Reason.STATE_UNREACHABLE);
                return String.valueOf(refusal.getMessage()).contains(words);
            }
        });
    }
}
