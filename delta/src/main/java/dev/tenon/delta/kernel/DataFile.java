package dev.tenon.delta.kernel;

import io.delta.kernel.data.Row;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.FileStatus;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A table's Parquet file, less the rows that its deletion vector names, in the form that Kernel's scans give. */
record DataFile(Row scanRow) {
    private static final List<String> READ_FIELDS = List.of("path", "partitionValues", "size", "deletionVector");

    /** The file that an add or a remove action names. */
    static DataFile of(Row action, TableDirectory table) {
        Map<Integer, Object> add = new HashMap<>();
        StructType schema = AddFile.SCHEMA_WITHOUT_STATS;
        add.put(schema.indexOf("partitionValues"), VectorUtils.stringStringMapValue(Map.of()));
        add.put(schema.indexOf("size"), 0L);
        add.put(schema.indexOf("modificationTime"), 0L);
        add.put(schema.indexOf("dataChange"), true);
        for (String name : READ_FIELDS) {
            int field = action.getSchema().indexOf(name);
            if (!action.isNullAt(field)) {
                add.put(
                        schema.indexOf(name),
                        switch (name) {
                            case "path" -> action.getString(field);
                            case "partitionValues" -> action.getMap(field);
                            case "size" -> action.getLong(field);
                            default -> action.getStruct(field);
                        });
            }
        }
        StructType scan = InternalScanFileUtils.SCAN_FILE_SCHEMA;
        String root = table.uri().toString();
        return new DataFile(new GenericRow(
                scan, Map.of(scan.indexOf("add"), new GenericRow(schema, add), scan.indexOf("tableRoot"), root)));
    }

    AddFile action() {
        return new AddFile(scanRow.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL));
    }

    FileStatus status() {
        return InternalScanFileUtils.getAddFileStatus(scanRow);
    }

    Path path() {
        return LocalFiles.pathOf(status().getPath());
    }

    /** Returns an id made of the path and the deletion vector, so that it changes when rows are deleted. */
    String identity() {
        return action().getPath()
                + action().getDeletionVector()
                        .map(vector -> "#" + vector.getUniqueId())
                        .orElse("");
    }

    Row removal(boolean changesData) {
        return SingleAction.createRemoveFileSingleAction(
                action().toRemoveFileRow(changesData, Optional.of(System.currentTimeMillis())));
    }
}
