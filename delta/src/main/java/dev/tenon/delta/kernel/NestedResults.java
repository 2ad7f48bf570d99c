package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.engine.encode.OutputRow;
import io.delta.kernel.data.ArrayValue;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.defaults.internal.data.vector.DefaultGenericVector;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns a result's array, map or struct into the value of one nested column, as Kernel takes it. */
record NestedResults(StructField column, RoundingMode rounding) {
    private record Elements(int getSize, ColumnVector getElements) implements ArrayValue {}

    private record Entries(int getSize, ColumnVector getKeys, ColumnVector getValues) implements MapValue {}

    /** Converts a value that is not NULL, or throws {@link ResultRows.SchemaMismatch}. */
    @Nullable
    Object of(OutputRow row, int position) {
        Type type = row.schema().type(position);
        if (DeltaTypes.fits(type, column.getDataType())) {
            return part(type, row.values()[position], column.getDataType(), true);
        }
        // A result that waited through an edit of the query, or was stored as JSON, may be of another type.
        Type wanted = DeltaTypes.fitting(column.getDataType());
        if (!DeltaTypes.fits(wanted, column.getDataType())) {
            throw ResultRows.mismatch(column);
        }
        try {
            Object value = new RowDecoder(Schema.of(List.of(Column.of("v", wanted))))
                    .decode(new TypedRecord().add("v", row.text(position)), FeedDecoder.NO_ATTRIBUTES)[0];
            return part(wanted, value, column.getDataType(), true);
        } catch (BadRow refused) {
            throw ResultRows.mismatch(column);
        }
    }

    private @Nullable Object part(Type type, @Nullable Object value, DataType target, boolean allowsNull) {
        if (value == null) {
            if (!allowsNull) {
                throw new ResultRows.SchemaMismatch(
                        column.getName() + " has a NULL in it, which its column does not allow");
            }
            return null;
        } else if (target instanceof ArrayType array) {
            List<@Nullable Object> elements = Values.asList(value);
            return new Elements(
                    elements.size(), vector(type.element(), elements, array.getElementType(), array.containsNull()));
        } else if (target instanceof MapType map) {
            Map<String, @Nullable Object> entries = Values.asMap(value);
            return new Entries(
                    entries.size(),
                    vector(Type.STRING, entries.keySet(), StringType.STRING, false),
                    vector(type.element(), entries.values(), map.getValueType(), map.isValueContainsNull()));
        } else if (target instanceof StructType struct) {
            Map<Integer, @Nullable Object> fields = new HashMap<>();
            for (int i = 0; i < struct.length(); i++) {
                StructField field = struct.at(i);
                int at = DeltaTypes.positionOf(field, type);
                if (at >= 0) {
                    Object given = Values.asList(value).get(at);
                    fields.put(i, part(type.partAt(at), given, field.getDataType(), field.isNullable()));
                }
            }
            return new GenericRow(struct, fields);
        }
        return ResultRows.scalar(column, target, () -> value, rounding);
    }

    private ColumnVector vector(
            Type type, Collection<? extends @Nullable Object> values, DataType target, boolean allowsNull) {
        return DefaultGenericVector.fromArray(
                target,
                values.stream()
                        .map(value -> part(type, value, target, allowsNull))
                        .toArray());
    }
}
