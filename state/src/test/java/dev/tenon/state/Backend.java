package dev.tenon.state;

import dev.tenon.engine.Clock;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.store.Stores;
import dev.tenon.testkit.RedisServer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The stores that timelines and the simulation run on. */
public enum Backend {
    MEMORY,
    REDIS,
    VALKEY,
    KVROCKS;

    private static final AtomicLong NAMES = new AtomicLong();
    private static final Map<Backend, RedisServer> SERVERS = new ConcurrentHashMap<>();
    private static final Map<Backend, Stores> CONNECTED = new ConcurrentHashMap<>();

    public static String freshName() {
        return "test-" + NAMES.incrementAndGet();
    }

    /** A store that goes by the test's clock. */
    public Store open(String name, Clock clock) {
        Store store = stores(clock).of(name);
        return this == MEMORY ? store : onClock(store, clock);
    }

    /** A server's go by its own clock. */
    public Stores stores(Clock clock) {
        return this == MEMORY
                ? new MemoryStores(clock)
                : CONNECTED.computeIfAbsent(this, backend -> RedisStores.connect(server().url()));
    }

    /** One for the whole JVM. */
    RedisServer server() {
        return SERVERS.computeIfAbsent(this, backend -> switch (backend) {
            case MEMORY -> throw new IllegalStateException("memory has no server");
            case REDIS -> RedisServer.shared();
            case VALKEY -> RedisServer.valkey();
            case KVROCKS -> RedisServer.kvrocks();
        });
    }

    /**
     * Redis times turns and claims by its own clock, which a test cannot move. So here everyone has the turn, and claims
     * run out at once: the worst that a clock could do. StoreTest has the real ones.
     */
    public static Store onClock(Store store, Clock clock) {
        return new ForwardingStore(store) {
            @Override
            public Head head(long replica, long turnMicros) {
                Head head = super.head(replica, 0);
                return new Head(head.stamp(), head.header(), clock.nowMicros(), turnMicros > 0, head.outbox());
            }

            @Override
            public OutboxSize commit(Commit commit) {
                return super.commit(new Commit(
                        commit.replica(),
                        commit.expectedStamp(),
                        commit.newStamp(),
                        commit.header(),
                        commit.writes(),
                        commit.pages(),
                        0,
                        commit.evenWhenFull()));
            }

            @Override
            public Store shard(int index, int count) {
                return onClock(store.shard(index, count), clock);
            }

            @Override
            public Claimed claim(long upToSequence, int maxPages, long claimMicros) {
                return super.claim(upToSequence, maxPages, 0);
            }
        };
    }
}
