package dev.tenon.engine.pipeline;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.task.ShardTask;
import dev.tenon.engine.task.Transaction;
import java.util.stream.Stream;

/**
 * Records that a tick found nothing to do, so later ticks can be skipped while the state keeps this version.
 *
 * @param untilMicros when the idle state ends, by this process's clock
 */
record IdleState(long stateVersion, long untilMicros) {
    /** The longest idle period. It limits the delay that a jump of the store's or this process's clock can cause. */
    private static final long LONGEST_MICROS = 60_000_000;

    static IdleState of(EngineContext context, Transaction transaction, ShardTask task, long watchingSince) {
        long micros =
                Math.min(LONGEST_MICROS, task.nextChoreMicros(transaction, watchingSince) - transaction.nowMicros());
        return new IdleState(transaction.loadedVersion(), context.clock().nowMicros() + micros);
    }

    /** Returns whether the pipeline can be idle. It cannot if each tick has to count time, or to let a sink commit. */
    static boolean isPossible(EngineContext context) {
        Pipeline pipeline = context.pipeline();
        return context.settings().redeliveryWindow().isZero()
                && pipeline.expectations().isEmpty()
                && pipeline.feeds().stream().allMatch(feed -> feed.idle() == null)
                && pipeline.plan().retentionMicros().isEmpty()
                && Stream.concat(
                                Stream.of(pipeline.to()),
                                pipeline.sides().values().stream().map(SideSink::to))
                        .noneMatch(To::isTable);
    }
}
