package dev.tenon.delta.kernel;

import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.RemoveFile;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What one version did to a table's rows. Files that were only rearranged, as by a compaction, are left out.
 *
 * @param changesSchema whether it sets the table's metadata or protocol
 */
record VersionChanges(
        long timeMicros, String operation, List<DataFile> added, List<DataFile> removed, boolean changesSchema) {
    private static final StructType ACTIONS = new StructType()
            .add("add", AddFile.SCHEMA_WITHOUT_STATS)
            .add("remove", RemoveFile.FULL_SCHEMA)
            .add("metaData", new StructType().add("id", StringType.STRING))
            .add("protocol", new StructType().add("minReaderVersion", IntegerType.INTEGER))
            .add(
                    "commitInfo",
                    new StructType().add("inCommitTimestamp", LongType.LONG).add("operation", StringType.STRING));

    VersionChanges withFiles(List<DataFile> otherAdded, List<DataFile> otherRemoved) {
        return new VersionChanges(timeMicros, operation, otherAdded, otherRemoved, changesSchema);
    }

    /** Reads a commit. As in Spark, its time is its file's, unless the table has in-commit timestamps. */
    static VersionChanges read(TableDirectory table, Path file) throws IOException {
        long millis = Files.getLastModifiedTime(file).toMillis();
        String operation = "";
        List<DataFile> added = new ArrayList<>();
        List<DataFile> removed = new ArrayList<>();
        boolean changesSchema = false;
        try (CloseableIterator<Row> actions = table.kernel()
                .getJsonHandler()
                .readJsonFiles(
                        Utils.singletonCloseableIterator(
                                FileStatus.of(LocalFiles.nameOf(file), Files.size(file), millis)),
                        ACTIONS,
                        Optional.empty())
                .flatMap(ColumnarBatch::getRows)) {
            while (actions.hasNext()) {
                Row action = actions.next();
                if (!action.isNullAt(0) && new AddFile(action.getStruct(0)).getDataChange()) {
                    added.add(DataFile.of(action.getStruct(0), table));
                } else if (!action.isNullAt(1) && new RemoveFile(action.getStruct(1)).getDataChange()) {
                    removed.add(DataFile.of(action.getStruct(1), table));
                } else if (!action.isNullAt(4)) {
                    Row info = action.getStruct(4);
                    millis = info.isNullAt(0) ? millis : info.getLong(0);
                    operation = info.isNullAt(1) ? "" : info.getString(1);
                }
                changesSchema |= !action.isNullAt(2) || !action.isNullAt(3);
            }
        }
        return new VersionChanges(millis * 1000, operation, added, removed, changesSchema);
    }
}
