package dev.tenon.delta.kernel;

import io.delta.kernel.Snapshot;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.actions.SetTransaction;
import io.delta.kernel.internal.replay.ActionsIterator;
import io.delta.kernel.types.StructType;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code txn} actions by which a table's log says what a pipeline has written to it. */
final class Transactions {
    private static final StructType TXN = new StructType().add("txn", SetTransaction.FULL_SCHEMA);

    private Transactions() {}

    static DeltaTables.Written of(TableDirectory table, String writer) throws IOException {
        Map<Long, Long> lastBatches = new HashMap<>();
        Set<Long> committed = new HashSet<>();
        Set<Long> inputs = new HashSet<>();
        if (table.exists()) {
            new Staging(table, writer)
                    .batches()
                    .forEach(batch -> lastBatches.merge(batch.outbox(), batch.sequence(), Math::max));
            Pattern ours = Pattern.compile(Pattern.quote("tenon/" + writer + "/") + "(input/)?([0-9a-f]{16})");
            versions(table, table.latest()).forEach((id, version) -> {
                Matcher parts = ours.matcher(id);
                if (!parts.matches()) {
                    return;
                }
                long number = HexFormat.fromHexDigitsToLong(parts.group(2));
                if (parts.group(1) != null) {
                    inputs.add(number);
                } else {
                    committed.add(number);
                    lastBatches.merge(number, version, Math::max);
                }
            });
        }
        return new DeltaTables.Written(lastBatches, committed, inputs);
    }

    /** Reads all {@code txn} actions from the log, since Kernel's API can only look one up by its id. */
    private static Map<String, Long> versions(TableDirectory table, Snapshot snapshot) throws IOException {
        Map<String, Long> versions = new HashMap<>();
        try (ActionsIterator newestFirst = new ActionsIterator(
                table.kernel(),
                ((SnapshotImpl) snapshot).getLogSegment().allLogFilesReversed(),
                TXN,
                Optional.empty())) {
            while (newestFirst.hasNext()) {
                ColumnVector actions = newestFirst.next().getColumnarBatch().getColumnVector(0);
                for (int row = 0; row < actions.getSize(); row++) {
                    if (!actions.isNullAt(row)) {
                        SetTransaction transaction = SetTransaction.fromColumnVector(actions, row);
                        versions.putIfAbsent(transaction.getAppId(), transaction.getVersion());
                    }
                }
            }
        }
        return versions;
    }
}
