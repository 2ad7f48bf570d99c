package dev.tenon.delta.kernel;

import dev.tenon.core.value.Timestamps;
import dev.tenon.delta.DeltaError;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.internal.data.vector.DefaultConstantVector;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the dates and times among a file's partition values. Kernel reads them through java.sql, which moves one that the
 * machine's zone skips, such as 02:30 on the day when summer time begins.
 *
 * @param zone that of a timestamp which names none. The protocol says that this is the writer's, but does not record it.
 */
record PartitionTimes(List<String> partitions, ZoneId zone) {
    FilteredColumnarBatch put(DataFile file, FilteredColumnarBatch batch) {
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
