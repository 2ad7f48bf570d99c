package dev.tenon.engine.pipeline;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.task.ShardTask;
import dev.tenon.engine.task.Transaction;
import java.util.stream.Stream;

/**
 * What a tick that found nothing to do has learnt: no tick will find anything while the state has this version.
 *
 * @param untilMicros by this process's clock
 */
record IdleState(long stateVersion, long untilMicros) {
    /** Bounds what a step of either clock can delay. */
    private static final long LONGEST_MICROS = 60_000_000;

    static IdleState of(EngineContext context, Transaction transaction, ShardTask task, long watchingSince) {
        long micros =
                Math.min(LONGEST_MICROS, task.nextChoreMicros(transaction, watchingSince) - transaction.nowMicros());
        return new IdleState(transaction.loadedVersion(), context.clock().nowMicros() + micros);
    }

    /** False where each tick counts time, or lets a sink commit. */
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
