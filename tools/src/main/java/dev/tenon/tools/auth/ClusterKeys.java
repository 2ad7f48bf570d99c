package dev.tenon.tools.auth;

import dev.tenon.state.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Remembers the cluster's keys, and fetches them again as they rotate, at most once a second. */
final class ClusterKeys {
    private static final long PAUSE_MICROS = TimeUnit.SECONDS.toMicros(1);
    /** How long a key that the cluster has withdrawn may still be trusted, while the API server is in reach. */
    private static final long FRESH_MICROS = TimeUnit.MINUTES.toMicros(5);

    private final Supplier<CompletableFuture<KeySet>> source;
    private final Clock clock;
    private volatile @Nullable KeySet known;
    private @Nullable CompletableFuture<KeySet> fetching;
    private long nextFetchMicros;

    ClusterKeys(Supplier<CompletableFuture<KeySet>> source, Clock clock) {
        this.source = source;
        this.clock = clock;
    }

    /** Returns the keys that were last fetched, or null. Stale keys are still used while a refresh is under way. */
    @SuppressWarnings("FutureReturnValueIgnored") // If it fails, the next request tries again.
    @Nullable
    KeySet known() {
        KeySet keys = known;
        if (keys != null && clock.nowMicros() - keys.fetchedMicros() > FRESH_MICROS) {
            fetch();
        }
        return keys;
    }

    /** Fetches the keys, after a pause if the last fetch was recent. Concurrent callers share one fetch. */
    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the shared future.
    CompletableFuture<KeySet> fetch() {
        CompletableFuture<KeySet> shared = new CompletableFuture<>();
        long waitMicros;
        synchronized (this) {
            if (fetching != null) {
                return fetching;
            }
            fetching = shared;
            waitMicros = Math.min(nextFetchMicros - clock.nowMicros(), PAUSE_MICROS);
        }
        CompletableFuture<Boolean> turn = waitMicros <= 0
                ? CompletableFuture.completedFuture(true)
                : clock.completeOnTimeout(new CompletableFuture<>(), true, waitMicros);
        turn.thenCompose(unused -> source.get()).whenComplete((keys, thrown) -> {
            finish(keys);
            if (thrown == null) {
                shared.complete(keys);
            } else {
                shared.completeExceptionally(thrown);
            }
        });
        return shared;
    }

    private synchronized void finish(@Nullable KeySet fetched) {
        if (fetched != null) {
            known = fetched;
        }
        fetching = null;
        nextFetchMicros = clock.nowMicros() + PAUSE_MICROS;
    }
}
