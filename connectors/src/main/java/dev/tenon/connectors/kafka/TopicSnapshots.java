package dev.tenon.connectors.kafka;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;

/** Inspects the snapshot markers that a CDC connector has written to a table's topic. */
final class TopicSnapshots {
    private static final BinaryOperator<FirstRow> LATER =
            BinaryOperator.maxBy(Comparator.comparingLong(FirstRow::micros));

    private TopicSnapshots() {}

    /**
     * Whether the topic holds the start of a snapshot that supersedes all of its deleted records. Retention works on
     * each partition separately, so each must still reach back to before the snapshot's first row. This reads the whole
     * topic.
     */
    static boolean followLostStart(TopicScan topic, Table table) {
        Map<String, Long> firstRecordAt = new HashMap<>();
        Map<String, FirstRow> firstRows = new HashMap<>();
        Set<String> sourceTables = new HashSet<>();
        topic.inputs(table, (split, held) -> held.end(), (input, micros) -> {
            if (input instanceof Input.Change change) {
                String split = requireNonNull(change.origin().firstSplit()).name();
                String sourceTable =
                        Objects.requireNonNullElse(change.change().source().table(), "");
                firstRecordAt.putIfAbsent(split, micros);
                if (change.change() instanceof TableChange.Upsert row) {
                    sourceTables.add(sourceTable);
                    if (row.snapshot() == TableChange.Snapshot.FIRST_ROW) {
                        firstRows.merge(sourceTable, new FirstRow(split, micros), LATER);
                    }
                }
            }
        });
        return !firstRows.isEmpty()
                && firstRows.keySet().containsAll(sourceTables)
                && topic.held().entrySet().stream()
                        .filter(partition -> partition.getValue().first() > 0)
                        .map(Map.Entry::getKey)
                        .allMatch(split -> firstRows.values().stream()
                                .allMatch(first -> first.split().equals(split)
                                        || firstRecordAt.getOrDefault(split, Times.END) < first.micros()));
    }

    private record FirstRow(String split, long micros) {}

    static String unfinished(Table table, String topic) {
        return "rows wait for the table %s, since the topic %s ends in the middle of a snapshot: no row is marked as last, and no change has come since\n  check that its connector runs; if the snapshot is complete, any change of the database table ends it"
                .formatted(table.name(), topic);
    }

    /** Whether the topic ends in the middle of a snapshot, going by the last few records of each partition. */
    static boolean endUnfinished(TopicScan topic, Table table) {
        LongSummaryStatistics midway = new LongSummaryStatistics();
        LongSummaryStatistics others = new LongSummaryStatistics();
        topic.lastInputs(table, (input, micros) -> {
            if (input instanceof Input.Change change && !(change.change() instanceof TableChange.Nothing)) {
                boolean isMidway = change.change() instanceof TableChange.Upsert row
                        && row.snapshot().isMarked()
                        && row.snapshot() != TableChange.Snapshot.LAST_ROW;
                (isMidway ? midway : others).accept(micros);
            }
        });
        return midway.getMax() > others.getMax();
    }
}
