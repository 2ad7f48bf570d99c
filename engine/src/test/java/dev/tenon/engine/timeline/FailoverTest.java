package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.state.Refusal.Reason.STATE_UNREACHABLE;
import static dev.tenon.state.Refusal.Reason.STOPPED;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.state.Backend;
import dev.tenon.state.ManualClock;
import dev.tenon.state.RedisStores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A master, its replica, and a sentinel that only tells the way: the test decides when they fail over. */
class FailoverTest {
    private final RedisServer master = RedisServer.local();
    private final RedisServer replica = master.startReplica();
    private final RedisServer sentinel = RedisServer.sentinel("""
            sentinel monitor main 127.0.0.1 %d 2
            user watcher on >open +sentinel|get-master-addr-by-name
            """.formatted(master.port()));
    private final ManualClock clock = new ManualClock();
    private final List<RedisStores> opened = new ArrayList<>();

    @BeforeEach
    void awaitReplica() {
        master.awaitReplicas(1);
        master.cli("SET", "probe", "1");
        Await.until("the replica follows", () -> replica.cli("GET", "probe").equals("1"));
    }

    @AfterEach
    void stop() {
        opened.forEach(RedisStores::close);
        List.of(sentinel, replica, master).forEach(RedisServer::close);
    }

    @Test
    void nothingRestsOnACommitThatNoReplicaHasAndItsLossStopsNobody() {
        Timeline writer = timeline("").send(row("a1", 0));
        replica.cutOff();
        writer.expectRefusal(it -> it.send(row("b1", 0)), STATE_UNREACHABLE, "0 of the 1 replicas")
                .expectNothing();
        // To the master, b1 is now a duplicate, and its result waits in the outbox.
        Timeline other = timeline("&min-replicas=1")
                .expectRefusal(it -> it.send(row("b1", 0)), STATE_UNREACHABLE, "--min-replicas")
                .expectNothing();
        failOver();
        try (RedisServer next = replica.startReplica()) {
            replica.awaitReplicas(1);
            Await.until(
                    "the new replica follows",
                    () -> next.info("master_link_status").equals("up"));
            other.send(row("b1", 0)).expect("a1 b1");
            writer.send(row("b2", 0)).expect("a1 b2").expectCounts("b", 2, 0, 0, 0);
        }
    }

    @Test
    void withNoReplicaAskedForAFailoverThatLosesACommitStopsThePipeline() {
        Timeline timeline = timeline("&min-replicas=0").send(row("a1", 0));
        Await.until(
                "the replica has the state",
                () -> replica.cli("EXISTS", "tenon:{p}:head").equals("1"));
        replica.cutOff();
        timeline.send(row("b1", 0))
                .expect("a1 b1")
                .then(this::failOver)
                .expectRefusal(Timeline::tick, STATE_UNREACHABLE, "out of reach")
                .expectRefusal(Timeline::tick, STOPPED, "gone back in time");
    }

    @Test
    void byDefaultTheLastServerGoesOnAloneAfterAFailover() {
        timeline("")
                .send(row("a1", 0))
                .then(this::failOver)
                .expectRefusal(Timeline::tick, STATE_UNREACHABLE, "out of reach")
                .send(row("b1", 0))
                .expect("a1 b1");
    }

    @Test
    void aMasterThatHasBecomeAReplicaIsLeft() {
        timeline("")
                .send(row("a1", 0))
                .then(this::promote)
                .then(() -> master.cli("REPLICAOF", "127.0.0.1", String.valueOf(replica.port())))
                .then(() -> replica.awaitReplicas(1))
                .expectRefusal(it -> it.send(row("b1", 0)), STATE_UNREACHABLE, "it is a replica")
                .send(row("b1", 0))
                .expect("a1 b1");
    }

    @Test
    void aWrongNameOrSentinelLoginIsNamed() {
        assertThatThrownBy(connect("other")::check).hasMessageContaining("no master is called other");
        assertThatThrownBy(connect("main?sentinel-user=watcher&sentinel-password=hunter2")::check)
                .hasMessageContainingAll("WRONGPASS", "give the sentinels' login")
                .hasMessageNotContaining("hunter2");
    }

    private void failOver() {
        master.kill();
        promote();
    }

    private void promote() {
        replica.cli("REPLICAOF", "NO", "ONE");
        sentinel.cli("SENTINEL", "REMOVE", "main");
        sentinel.cli("SENTINEL", "MONITOR", "main", "127.0.0.1", String.valueOf(replica.port()), "2");
    }

    private Timeline timeline(String parameters) {
        RedisStores stores = connect("main?sentinel-user=watcher&sentinel-password=open" + parameters);
        return new Timeline("p", Backend.onClock(stores.of("p"), clock), clock, file(LEFT_JOIN));
    }

    private RedisStores connect(String path) {
        RedisStores stores = RedisStores.connect("redis+sentinel://127.0.0.1:" + sentinel.port() + "/" + path);
        opened.add(stores);
        return stores;
    }
}
