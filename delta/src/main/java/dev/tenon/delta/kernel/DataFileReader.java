package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Type;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Reads some columns of a table's files, with their partition values, under their logical names. */
final class DataFileReader {
    private final TableDirectory table;
    private final Row scanState;
    private final List<StructField> fields;
    private final List<String> partitions;
    private final StructType physical;
    private final Predicate<String> holdsJson;

    private final PartitionTimes times;

    private DataFileReader(
            TableDirectory table, Snapshot schema, List<StructField> fields, Predicate<String> holdsJson, ZoneId zone) {
        this.times = new PartitionTimes(schema.getPartitionColumnNames(), zone);
        this.table = table;
        this.holdsJson = holdsJson;
        this.fields = fields;
        this.partitions = schema.getPartitionColumnNames();
        scanState = schema.getScanBuilder()
                .withReadSchema(new StructType(fields))
                .build()
                .getScanState(table.kernel());
        physical = ScanStateRow.getPhysicalDataReadSchema(scanState);
    }

    static DataFileReader whole(TableDirectory table, Snapshot schema) {
        return new DataFileReader(table, schema, schema.getSchema().fields(), name -> false, ZoneOffset.UTC);
    }

    static DataFileReader of(TableDirectory table, Snapshot schema, Schema declared) {
        return of(table, schema, declared.columns(), declared.timezone());
    }

    /** Creates a reader of only the fields that these columns need. */
    static DataFileReader of(TableDirectory table, Snapshot schema, List<Column> columns, ZoneId zone) {
        List<StructField> all = schema.getSchema().fields();
        List<StructField> fields = new ArrayList<>(all);
        Set<String> read = new HashSet<>();
        Set<String> json = new HashSet<>();
        List<String> names = schema.getSchema().fieldNames();
        for (Column column : columns) {
            if (column.reads() instanceof Column.Field field) {
                Optional<String> first = FieldNames.meant(field.path().get(0), names);
                first.ifPresent(read::add);
                FieldNames.meant(String.join(".", field.path()), names).ifPresent(read::add);
                if (column.type() == Type.JSON || field.path().size() > 1) {
                    first.ifPresent(json::add);
                }
            }
        }
        fields.removeIf(field -> !read.contains(field.getName()));
        Predicate<StructField> isInFiles =
                field -> !schema.getPartitionColumnNames().contains(field.getName());
        if (fields.stream().noneMatch(isInFiles)) {
            // At least one column must be read from the file, to learn how many rows it has.
            all.stream().filter(isInFiles).findFirst().ifPresent(fields::add);
        }
        return new DataFileReader(table, schema, fields, json::contains, zone);
    }

    /** Whether the two give the same rows of any file. */
    boolean readsLike(DataFileReader other) {
        return fields.equals(other.fields) && partitions.equals(other.partitions);
    }

    /** Reads the files in order, opening each only when it is reached. */
    CloseableIterator<FilteredColumnarBatch> batches(List<DataFile> files) {
        return Utils.toCloseableIterator(files.iterator()).flatMap(this::open);
    }

    CloseableIterator<TypedRecord> records(List<DataFile> files) {
        return batches(files)
                .flatMap(batch -> Utils.toCloseableIterator(
                        BatchRecords.of(batch, holdsJson).iterator()));
    }

    void each(List<DataFile> files, Consumer<TypedRecord> action) throws IOException {
        try (CloseableIterator<TypedRecord> rows = records(files)) {
            rows.forEachRemaining(action);
        }
    }

    private CloseableIterator<FilteredColumnarBatch> open(DataFile file) {
        try {
            return Scan.transformPhysicalData(
                            table.kernel(),
                            scanState,
                            file.scanRow(),
                            table.kernel()
                                    .getParquetHandler()
                                    .readParquetFiles(
                                            Utils.singletonCloseableIterator(file.status()), physical, Optional.empty())
                                    .map(FileReadResult::getData))
                    .map(batch -> times.put(file, batch));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
