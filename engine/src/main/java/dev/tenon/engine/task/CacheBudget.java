package dev.tenon.engine.task;

import dev.tenon.state.keyed.CachedRows;
import java.lang.ref.Cleaner;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Limits the cached rows of all pipelines in the process to a share of the heap. */
final class CacheBudget {
    private static final long LIMIT_BYTES = Runtime.getRuntime().maxMemory() / 3;
    private static final AtomicLong TOTAL = new AtomicLong();
    private static final Cleaner CLEANER = Cleaner.create();

    private final AtomicLong own = new AtomicLong();
    private final long ownLimitBytes;

    CacheBudget(long ownLimitBytes) {
        this.ownLimitBytes = ownLimitBytes;
        AtomicLong share = own;
        CLEANER.register(this, () -> TOTAL.addAndGet(-share.get()));
    }

    /** Counts one pipeline's cached rows, and trims them if the pipeline or the process is over its limit. */
    void settle(List<CachedRows> copies) {
        long total = account(copies);
        double fits =
                Math.min((double) LIMIT_BYTES / Math.max(1, total), (double) ownLimitBytes / Math.max(1, own.get()));
        if (fits < 1) {
            double share = 1 - 0.85 * fits;
            copies.forEach(copy -> copy.trim((long) (copy.weight() * share)));
            account(copies);
        }
    }

    private long account(List<CachedRows> copies) {
        long weight = 0;
        for (CachedRows copy : copies) {
            weight += copy.weight();
        }
        return TOTAL.addAndGet(weight - own.getAndSet(weight));
    }
}
