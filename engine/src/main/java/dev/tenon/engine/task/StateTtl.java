package dev.tenon.engine.task;

import dev.tenon.core.plan.Stateful;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.state.header.Header;
import dev.tenon.state.keyed.ExpiringRows;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The TTL of buffered rows. Sweeps evict; the TTL only collects the state of a pipeline that nobody ticks any more. */
final class StateTtl {
    private final Duration abandonAfter;
    private final long lifeMicros;

    /** Extra time that each renewal adds, so that most ticks need not renew. */
    private final long slackMicros;

    StateTtl(Pipeline pipeline) {
        long need = pipeline.feeds().stream()
                .mapToLong(feed -> Times.micros(feed.watermark()))
                .max()
                .orElse(0);
        need += pipeline.plan().all(Stateful.class).stream()
                .mapToLong(Stateful::keepMicros)
                .max()
                .orElse(0);
        this.abandonAfter = pipeline.abandonAfter();
        this.lifeMicros = need + Times.micros(abandonAfter);
        this.slackMicros = Times.micros(abandonAfter) / 64;
    }

    /** Explains that rows may have expired, or returns null. Going on would report their partners as unmatched. */
    @Nullable
    String problem(Header header, long nowMicros) {
        if (nowMicros < header.expiresAt || !ShardTask.keepsAnything(header)) {
            return null;
        }
        return "its buffered rows expired at %s, after more than abandon-after (%s) without a tick; %s"
                .formatted(
                        Timestamps.print(header.expiresAt),
                        Durations.format(abandonAfter),
                        TransactionRunner.START_AFRESH);
    }

    void renew(Transaction transaction, List<ExpiringRows> buffers) {
        long least = transaction.nowMicros() + lifeMicros;
        if (transaction.header().expiresAt < least) {
            transaction.header().expiresAt = least + slackMicros;
            buffers.forEach(buffer -> buffer.renew(transaction));
        }
    }

    long nextRenewalMicros(Header header) {
        return header.expiresAt - lifeMicros;
    }

    /** How far behind the watermark a row can be, at any place in the plan. */
    static long reachMicros(Pipeline pipeline) {
        return pipeline.plan().all(Stateful.class).stream()
                .mapToLong(Stateful::keepMicros)
                .sum();
    }
}
