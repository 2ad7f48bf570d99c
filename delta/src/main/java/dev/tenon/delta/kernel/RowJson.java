package dev.tenon.delta.kernel;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import dev.tenon.join.value.Timestamps;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.ByteType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.DoubleType;
import io.delta.kernel.types.FloatType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.ShortType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Writes a table's rows as JSON objects, so that they are converted as those of any other feed are. */
final class RowJson {
    static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private RowJson() {}

    /** @param holdsJson whether a string column of this name holds JSON text */
    static List<byte[]> of(FilteredColumnarBatch batch, Predicate<String> holdsJson) {
        ColumnarBatch data = batch.getData();
        List<StructField> fields = data.getSchema().fields();
        List<ColumnVector> columns = IntStream.range(0, fields.size())
                .mapToObj(data::getColumnVector)
                .toList();
        List<Boolean> isJson = fields.stream()
                .map(field -> field.getDataType() instanceof StringType && holdsJson.test(field.getName()))
                .toList();
        ColumnVector selected = batch.getSelectionVector().orElse(null);
        List<byte[]> rows = new ArrayList<>(data.getSize());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = JSON.createGenerator(bytes).setRootValueSeparator(null)) {
            for (int row = 0; row < data.getSize(); row++) {
                if (selected != null && (selected.isNullAt(row) || !selected.getBoolean(row))) {
                    continue;
                }
                out.writeStartObject();
                for (int i = 0; i < fields.size(); i++) {
                    ColumnVector column = columns.get(i);
                    out.writeFieldName(fields.get(i).getName());
                    if (isJson.get(i) && !column.isNullAt(row) && isOneValue(column.getString(row))) {
                        out.writeRawValue(column.getString(row));
                    } else {
                        write(out, fields.get(i).getDataType(), column, row);
                    }
                }
                out.writeEndObject();
                out.flush();
                rows.add(bytes.toByteArray());
                bytes.reset();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    private static boolean isOneValue(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
        } catch (IOException malformed) {
            return false;
        }
    }

    private static void write(JsonGenerator out, DataType type, ColumnVector column, int row) throws IOException {
        if (column.isNullAt(row)) {
            out.writeNull();
        } else if (type instanceof StructType struct) {
            out.writeStartObject();
            for (int i = 0; i < struct.length(); i++) {
                out.writeFieldName(struct.at(i).getName());
                write(out, struct.at(i).getDataType(), column.getChild(i), row);
            }
            out.writeEndObject();
        } else if (type instanceof ArrayType array) {
            ColumnVector elements = column.getArray(row).getElements();
            out.writeStartArray();
            for (int i = 0; i < elements.getSize(); i++) {
                write(out, array.getElementType(), elements, i);
            }
            out.writeEndArray();
        } else if (type instanceof MapType map) {
            MapValue entries = column.getMap(row);
            out.writeStartObject();
            for (int i = 0; i < entries.getSize(); i++) {
                out.writeFieldName(text(map.getKeyType(), entries.getKeys(), i));
                write(out, map.getValueType(), entries.getValues(), i);
            }
            out.writeEndObject();
        } else if (type instanceof BooleanType) {
            out.writeBoolean(column.getBoolean(row));
        } else if (isNumber(type, column, row)) {
            out.writeNumber(text(type, column, row));
        } else {
            out.writeString(text(type, column, row));
        }
    }

    private static boolean isNumber(DataType type, ColumnVector column, int row) {
        return type instanceof LongType
                || type instanceof IntegerType
                || type instanceof DecimalType
                || type instanceof ShortType
                || type instanceof ByteType
                || (type instanceof DoubleType && Double.isFinite(column.getDouble(row)))
                || (type instanceof FloatType && Float.isFinite(column.getFloat(row)));
    }

    private static String text(DataType type, ColumnVector column, int row) {
        if (type instanceof StringType) {
            return column.getString(row);
        } else if (type instanceof TimestampType || type instanceof TimestampNTZType) {
            long micros = column.getLong(row);
            String time = Timestamps.inRange(micros)
                    ? Timestamps.print(micros)
                    : Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString();
            return type instanceof TimestampType ? time : time.substring(0, time.length() - 1);
        } else if (type instanceof DateType) {
            return LocalDate.ofEpochDay(column.getInt(row)).toString();
        } else if (type instanceof DecimalType) {
            return column.getDecimal(row).toPlainString();
        } else if (type instanceof BinaryType) {
            return Base64.getEncoder().encodeToString(column.getBinary(row));
        }
        return String.valueOf(VectorUtils.getValueAsObject(column, type, row));
    }
}
