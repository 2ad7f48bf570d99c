package dev.tenon.engine.run;

import dev.tenon.engine.Status;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Retries a call to the engine while its refusals are transient, until {@code limit} passes with no progress. */
public record RetryPolicy(Supplier<Status> statuses, Clock clock, Duration limit, Listener listener) {
    private static final long FIRST_PAUSE_MICROS = 10_000;
    private static final long LONGEST_PAUSE_MICROS = 1_000_000;
    private static final long QUIET_MICROS = 3_000_000;

    /** Is told of each wait, and may throw to end it. */
    public interface Listener {
        /** Called before each new attempt. */
        void beforeRetry();

        /** Called once in a call that has made no progress for some seconds. */
        void stalled(Refusal refusal);

        /** Whether to go on waiting for this past the limit. */
        default boolean outwaits(Refusal refusal) {
            return false;
        }
    }

    /** Returns what the call does, or throws its last refusal. */
    public <T> T call(Supplier<T> attempt) {
        long pauseMicros = FIRST_PAUSE_MICROS;
        long stalledSinceMicros = clock.nowMicros();
        boolean told = false;
        List<Long> lastProgress = List.of();
        while (true) {
            try {
                return attempt.get();
            } catch (Refusal refusal) {
                if (refusal.reason() == Refusal.Reason.STOPPED) {
                    throw refusal;
                }
                listener.beforeRetry();
                List<Long> progress =
                        refusal.reason() == Refusal.Reason.STATE_UNREACHABLE ? lastProgress : progress(lastProgress);
                if (!progress.equals(lastProgress)) {
                    lastProgress = progress;
                    stalledSinceMicros = clock.nowMicros();
                    pauseMicros = FIRST_PAUSE_MICROS;
                }
                long stalledMicros = clock.nowMicros() - stalledSinceMicros;
                if (stalledMicros >= TimeUnit.MICROSECONDS.convert(limit) && !listener.outwaits(refusal)) {
                    throw refusal;
                }
                if ((stalledMicros >= QUIET_MICROS || refusal.reason() == Refusal.Reason.PAUSED) && !told) {
                    told = true;
                    listener.stalled(refusal);
                }
                clock.sleep(pauseMicros);
                pauseMicros = Math.min(2 * pauseMicros, LONGEST_PAUSE_MICROS);
            }
        }
    }

    /** Returns figures that change while a long sweep or a slow sink makes progress. */
    private List<Long> progress(List<Long> ifUnknown) {
        try {
            Status status = statuses.get();
            return List.of(status.results(), status.stateRows(), status.outboxBytes());
        } catch (Refusal alsoRefused) {
            return ifUnknown;
        }
    }
}
