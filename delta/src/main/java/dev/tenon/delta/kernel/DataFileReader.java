package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.delta.DeltaError;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.internal.data.vector.DefaultConstantVector;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads some columns of a table's files, with their partition values, under their logical names. */
final class DataFileReader {
    private final TableDirectory table;
    private final Row scanState;
    private final List<StructField> fields;
    private final List<String> partitions;
    private final StructType physical;
    private final Predicate<String> holdsJson;

    private final ZoneId zone;

    private DataFileReader(
            TableDirectory table, Snapshot schema, List<StructField> fields, Predicate<String> holdsJson, ZoneId zone) {
        this.zone = zone;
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
            CloseableIterator<ColumnarBatch> stored = table.kernel()
                    .getParquetHandler()
                    .readParquetFiles(Utils.singletonCloseableIterator(file.status()), physical, Optional.empty())
                    .map(FileReadResult::getData);
            return Scan.transformPhysicalData(table.kernel(), scanState, file.scanRow(), stored)
                    .map(batch -> withTimes(file, batch));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Reads the dates and times among a file's partition values. Kernel reads them through java.sql, which moves one that
     * the machine's zone skips, such as 02:30 on the day when summer time begins. A timestamp with no zone is read in the
     * feed's: the protocol says that it is in the writer's, but does not record that.
     */
    private FilteredColumnarBatch withTimes(DataFile file, FilteredColumnarBatch batch) {
        if (partitions.isEmpty()) {
            return batch;
        }
        Map<String, String> texts = InternalScanFileUtils.getPartitionValues(file.scanRow());
        ColumnarBatch data = batch.getData();
        for (int i = 0; i < data.getSchema().length(); i++) {
            StructField field = data.getSchema().at(i);
            String text = texts.get(ColumnMapping.getPhysicalName(field));
            if (text != null && isTime(field.getDataType()) && partitions.contains(field.getName())) {
                Object value = parse(field.getDataType(), text);
                if (value == null) {
                    throw new DeltaError(
                            "%s: its partition value for %s is no time in the years 0001 to 9999\n  mend or delete those rows"
                                    .formatted(file.path(), field.getName()));
                }
                data = data.withDeletedColumnAt(i)
                        .withNewColumn(i, field, new DefaultConstantVector(field.getDataType(), data.getSize(), value));
            }
        }
        return new FilteredColumnarBatch(data, batch.getSelectionVector());
    }

    private static boolean isTime(DataType type) {
        return type instanceof TimestampType || type instanceof TimestampNTZType || type instanceof DateType;
    }

    private @Nullable Object parse(DataType type, String text) {
        if (type instanceof DateType) {
            Long days = Timestamps.parseDate(text);
            return days == null ? null : Integer.valueOf(days.intValue());
        }
        // Kernel holds a timestamp_ntz as if it were in UTC.
        return Timestamps.parse(text, type instanceof TimestampType ? zone : ZoneOffset.UTC);
    }
}
