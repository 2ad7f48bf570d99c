package dev.tenon.cdc.embedded;

import dev.tenon.engine.Input;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Commits each of Debezium's batches together with the last place in it from which reading can go on, and only then
 * lets Debezium confirm that place to the database. What follows the place is read again after a crash, to no effect.
 */
final class Batches implements DebeziumEngine.ChangeConsumer<ChangeEvent<SourceRecord, SourceRecord>> {
    private record Place(ChangeEvent<SourceRecord, SourceRecord> event, String group, long timeMicros) {}

    private final Translator translator;
    private final List<String> history;
    private final BiConsumer<List<Input>, Map<String, String>> commit;
    private int historyStored;
    private boolean hasSnapshot;
    private @Nullable Place last;
    private volatile boolean hasAdvanced;

    Batches(
            Translator translator,
            boolean hasSnapshot,
            List<String> history,
            BiConsumer<List<Input>, Map<String, String>> commit) {
        this.translator = translator;
        this.hasSnapshot = hasSnapshot;
        this.history = history;
        this.historyStored = history.size();
        this.commit = commit;
    }

    /** Whether it has stored a place. */
    boolean hasAdvanced() {
        return hasAdvanced;
    }

    @Override
    public void handleBatch(
            List<ChangeEvent<SourceRecord, SourceRecord>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        List<Input> inputs = new ArrayList<>();
        Place safe = null;
        for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
            Change change = Change.of(event.value());
            if (!hasSnapshot && isPastSnapshot(event.value(), change)) {
                // Debezium ends a snapshot with a heartbeat of its own. With none, nothing was read from the slot yet.
                store(inputs, change == null ? event.value().sourceOffset() : null, translator.latestMicros());
                inputs = translator.snapshotIsComplete();
                hasSnapshot = true;
            }
            if (change == null) {
                continue;
            }
            if (last != null && !last.group().equals(change.group())) {
                safe = last;
            }
            translator.translate(change, inputs);
            if (hasSnapshot) {
                last = new Place(event, change.group(), translator.latestMicros());
                if (change.isHeartbeat()) {
                    safe = last;
                    last = null;
                }
            }
        }
        if (safe != null) {
            store(inputs, safe.event().value().sourceOffset(), safe.timeMicros());
            committer.markProcessed(safe.event());
            committer.markBatchFinished();
        } else if (!inputs.isEmpty()) {
            commit.accept(inputs, Map.of());
        }
    }

    private static boolean isPastSnapshot(SourceRecord record, @Nullable Change change) {
        return change != null
                ? !change.op().equals("r")
                : !record.sourceOffset().containsKey("snapshot")
                        || Boolean.TRUE.equals(record.sourceOffset().get("snapshot_completed"));
    }

    private void store(List<Input> inputs, @Nullable Map<String, ?> offset, long timeMicros) {
        List<String> records = history.size() > historyStored ? List.copyOf(history) : null;
        commit.accept(inputs, Progress.at(offset, timeMicros, records));
        historyStored = records == null ? historyStored : records.size();
        hasAdvanced = true;
    }
}
