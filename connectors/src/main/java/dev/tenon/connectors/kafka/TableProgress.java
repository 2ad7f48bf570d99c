package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Status;
import dev.tenon.state.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Detects when a table has been read, by any replicas, up to end offsets that were taken a moment earlier. That ends a
 * load, and proves that no tombstone from before that moment was missed.
 */
final class TableProgress {
    /** How often the caught-up time is stored. It is only compared, after a restart, with the tombstone retention. */
    private static final long STORE_EVERY_MICROS = TimeUnit.SECONDS.toMicros(30);

    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** The end offsets that the table is being read up to, and the load during which they were taken. */
    private record Goal(long loadId, boolean isLoaded, TopicEnds.Look look) {}

    private final Table table;
    private final TopicEnds ends;
    private final TopicMetadata facts;
    private final long startedMicros = Clock.SYSTEM.nowMicros();
    private @Nullable Goal goal;
    private long caughtUpMicros = Times.BEGINNING;
    private long movedNanos = System.nanoTime();
    private long received;
    private boolean hasToldOfSnapshot;

    TableProgress(Table table, TopicEnds ends, TopicMetadata facts) {
        this.table = table;
        this.ends = ends;
        this.facts = facts;
    }

    /** Returns the inputs to commit if the table has caught up: the time of that, and the end of a running load. */
    List<Input> checkpoints(Status status) {
        Status.FeedStatus stored = status.feed(table);
        Status.TableStatus state = status.table(table);
        if (goal == null || goal.loadId() != state.loadId() || goal.isLoaded() != state.isLoaded()) {
            goal = new Goal(state.loadId(), state.isLoaded(), ends.now());
        }
        TopicEnds.Look look = goal.look();
        boolean isOfThisTopic = !look.ends().isEmpty() && !facts.isOfAnother(stored.facts(), look.id());
        if (isOfThisTopic && !look.isReachedBy(stored.offsets())) {
            return List.of();
        }
        goal = new Goal(state.loadId(), state.isLoaded(), ends.recent());
        if (!isOfThisTopic) {
            return List.of();
        }
        caughtUpMicros = Math.max(caughtUpMicros, look.askedMicros());
        List<Input> inputs = new ArrayList<>();
        if (!state.isLoaded() || facts.caughtUpAt(stored.facts()) < caughtUpMicros - STORE_EVERY_MICROS) {
            inputs.add(facts.caughtUpAt(caughtUpMicros));
        }
        if (!state.isLoaded()) {
            inputs.add(new Input.Change(
                    table, new Origin.Event("kafka", facts.topic()), new TableChange.LoadEnds(state.loadId())));
        }
        return inputs;
    }

    /** See {@link TopicMetadata#caughtUpAt}. */
    long caughtUpMicros(Status status) {
        return Math.max(caughtUpMicros, facts.caughtUpAt(status.feed(table).facts()));
    }

    /** Whether the load that is under way is a second attempt, through all of which this process has been reading. */
    boolean isRetrying(Status status) {
        return !status.table(table).isLoaded()
                && facts.retriedLoad(status.feed(table).facts())
                        == status.table(table).loadId()
                && caughtUpMicros(status) >= startedMicros;
    }

    /** Returns a warning, once for each snapshot that has stalled before its end. */
    Optional<String> unfinishedSnapshot(Status status) {
        boolean isOpen =
                status.table(table).hasOpenSnapshot() && status.table(table).isLoaded();
        hasToldOfSnapshot &= isOpen;
        if (!isOpen || received != status.feed(table).received()) {
            received = status.feed(table).received();
            movedNanos = System.nanoTime();
        }
        if (hasToldOfSnapshot || System.nanoTime() - movedNanos < QUIET_NANOS) {
            return Optional.empty();
        }
        hasToldOfSnapshot = true;
        return Optional.of(TopicSnapshots.unfinished(table, facts.topic()));
    }
}
