package dev.tenon.connectors.kafka;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;

/** Moves one consumer's records into the engine, a batch at a time. It runs on the consumer's thread. */
final class PollLoop {
    private static final long LONGEST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final Duration TICK_LIMIT = Duration.ofSeconds(2);
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final int LINGERS_IN_A_ROUND = 10;
    private static final int MOST_LINGERING_SHARDS = 4;
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_MICROS = 100_000;

    private final Engine engine;
    private final StartOffsets starts;
    private final Assignment assignment;
    private final OffsetCommitter committer;
    private final BatchPlanner planner;
    private final WaitWarnings waits;
    private final BooleanSupplier closed;

    /** A batch costs a commit in every shard, so more shards make it worth a longer wait. */
    private final long lingerNanos;

    private CompletableFuture<Void> sent = CompletableFuture.completedFuture(null);
    /** How long to wait for other replicas before the state is read again. It grows while they are waited for. */
    private long replicaWaitNanos;

    private boolean hasJustCommitted;
    private long inputsSinceTick;
    private long offsetsCommittedNanos = System.nanoTime();
    private long fullUntilNanos = System.nanoTime();

    PollLoop(
            SourceReader.Context context,
            StartOffsets starts,
            Assignment assignment,
            OffsetCommitter committer,
            BatchPlanner planner,
            WaitWarnings waits) {
        this.engine = context.engine();
        this.starts = starts;
        this.assignment = assignment;
        this.committer = committer;
        this.planner = planner;
        this.waits = waits;
        this.closed = context::isStopping;
        this.lingerNanos =
                LINGER_NANOS * Math.min(MOST_LINGERING_SHARDS, engine.pipeline().shards());
        this.replicaWaitNanos = lingerNanos;
    }

    /** Polls until closed, or until the consumer must be replaced. It retries transient failures and throws others. */
    void readUntilClosed(KafkaCluster cluster, boolean shared) {
        if (shared) {
            assignment.join();
        }
        while (!closed.getAsBoolean() && !starts.needsNewConsumer()) {
            try {
                // Right after a commit the status of every shard is known, and need not be read again.
                boolean isInformed = hasJustCommitted;
                hasJustCommitted = false;
                Status status = starts.keepUp(isInformed ? engine.lastStatus() : engine.status());
                if (!shared) {
                    assignment.takeAll();
                }
                round(status);
                waits.allIsWell();
            } catch (Refusal refusal) {
                waitOut(refusal);
            } catch (KafkaException | KafkaError thrown) {
                waits.waitOut(KafkaError.of(cluster, thrown));
            }
        }
        committer.finish(assignment.splits());
        awaitSink();
    }

    private void round(Status status) {
        assignment.place(status);
        List<PartitionSplit> splits = assignment.splits();
        planner.begin(status, splits, System.nanoTime() - fullUntilNanos < 0);
        List<Input> batch;
        try {
            batch = gather(splits);
        } catch (OffsetOutOfRangeException missing) {
            missing.offsetOutOfRangePartitions().keySet().forEach(partition -> {
                starts.suspect(partition);
                assignment.placeAgain(partition);
            });
            return;
        }
        if (!batch.isEmpty()) {
            if (!starts.mayCommit(status, splits)) {
                return;
            }
            awaitSink();
            sent = engine.ingest(batch);
            splits.forEach(PartitionSplit::commit);
            planner.commit();
            hasJustCommitted = true;
        }
        if (System.nanoTime() - offsetsCommittedNanos >= SECOND_NANOS / 2) {
            offsetsCommittedNanos = System.nanoTime();
            committer.update(assignment.splits());
        }
        // Only a reader with a backlog triggers ticks. Otherwise the coordinator's timer is enough.
        inputsSinceTick = isBehind(splits) ? inputsSinceTick + batch.size() : 0;
        if (planner.callsForTick(inputsSinceTick)) {
            inputsSinceTick = 0;
            awaitSink();
            engine.tick(TICK_LIMIT);
        }
    }

    /**
     * Gathers a batch. It returns when the batch is full, shortly after a backlog's last input, shortly after the first
     * input if there is no backlog, or at the time limit.
     */
    private List<Input> gather(List<PartitionSplit> splits) {
        List<Input> batch = new ArrayList<>();
        long start = System.nanoTime();
        long longest = LINGERS_IN_A_ROUND * lingerNanos;
        long limit = splits.isEmpty() || isBehind(splits) ? replicaWaitNanos : longest;
        planner.fill(batch);
        do {
            int before = batch.size();
            long leftNanos = Math.min(LONGEST_POLL_NANOS, limit - (System.nanoTime() - start));
            assignment.fetch(Duration.ofMillis(planner.isFull(batch) ? 0 : Math.max(0, leftNanos) / 1_000_000 + 1));
            planner.fill(batch);
            if (batch.size() > before && (before == 0 || isBehind(splits))) {
                limit = planner.awaitsFetch() ? longest : Math.min(longest, System.nanoTime() - start + lingerNanos);
            }
        } while (!planner.isFull(batch) && System.nanoTime() - start < limit && !closed.getAsBoolean());
        replicaWaitNanos =
                batch.isEmpty() && !splits.isEmpty() ? Math.min(longest / 2, 2 * replicaWaitNanos) : lingerNanos;
        splits.forEach(split -> split.advance().ifPresent(batch::add));
        return batch;
    }

    private static boolean isBehind(List<PartitionSplit> splits) {
        return splits.stream().anyMatch(split -> split.waiting() > 0 || split.hasUnfetched());
    }

    private void waitOut(Refusal refusal) {
        if (refusal.reason() == Refusal.Reason.STOPPED) {
            throw refusal;
        }
        waits.waitsFor(refusal);
        if (refusal.reason() == Refusal.Reason.STATE_FULL) {
            fullUntilNanos = System.nanoTime() + SECOND_NANOS;
        }
        Clock.SYSTEM.sleep(RETRY_MICROS);
    }

    /** Waits up to a second for the previous batch's output, so that a slow sink applies backpressure. */
    private void awaitSink() {
        sent.copy().completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
    }
}
