package dev.tenon.engine.pipeline;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.task.ShardTask;
import dev.tenon.engine.task.Transaction;
import java.util.stream.Stream;

/**
 * What a tick that found nothing to do has learnt: no tick will find anything while the state has this stamp.
 *
 * @param untilMicros by this process's clock
 */
record IdleState(long stamp, long untilMicros) {
    /** Bounds what a step of either clock can delay. */
    private static final long LONGEST_MICROS = 60_000_000;

    static IdleState of(EngineContext around, Transaction transaction, ShardTask work, long watchingSince) {
        long micros =
                Math.min(LONGEST_MICROS, work.nextChoreMicros(transaction, watchingSince) - transaction.nowMicros());
        return new IdleState(transaction.loadedStamp(), around.clock().nowMicros() + micros);
    }

    /** False where each tick counts time, or lets a sink commit. */
    static boolean isPossible(EngineContext around) {
        Pipeline pipeline = around.pipeline();
        return around.settings().redeliveryWindow().isZero()
                && pipeline.expectations().isEmpty()
                && pipeline.feeds().stream().allMatch(feed -> feed.idle() == null)
                && pipeline.plan().retentionMicros().isEmpty()
                && Stream.concat(
                                Stream.of(pipeline.to()),
                                pipeline.sides().values().stream().map(SideSink::to))
                        .noneMatch(To::isTable);
    }
}
