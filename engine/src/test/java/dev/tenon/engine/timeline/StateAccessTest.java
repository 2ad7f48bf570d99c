package dev.tenon.engine.timeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.HeaderCodec;
import dev.tenon.state.keyed.TransactionAbort;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StateAccessTest {
    private final Store store = new MemoryStores(Clock.SYSTEM).of("p");
    private final AtomicInteger tries = new AtomicInteger();

    @BeforeEach
    void createState() {
        commit(Store.NO_STATE, 1);
    }

    @Test
    void aReadIsRepeatedAfterAnotherReplicaHasCommitted() {
        assertThat(new StateAccess(store).read(transaction -> {
                    if (tries.incrementAndGet() == 1) {
                        commit(1, 2);
                    }
                    transaction.read("any", List.of());
                    return transaction.loadedVersion();
                }))
                .contains(2L);
    }

    @Test
    void lostStateIsReportedAtOnceAndNotAsABusyState() {
        assertThatThrownBy(() -> new StateAccess(store).amend(transaction -> {
                    tries.incrementAndGet();
                    return TransactionAbort.unlessLost(null, "the rows of customers");
                }))
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.reason()).isEqualTo(Refusal.Reason.STOPPED))
                .hasMessageContaining("has vanished from the store: the rows of customers; to start afresh");
        assertThat(tries).hasValue(1);
    }

    private void commit(long expectedVersion, long newVersion) {
        byte[] header = HeaderCodec.encode(new Header());
        store.commit(new Store.Commit(1, expectedVersion, newVersion, header, List.of(), List.of(), 0, false));
    }
}
