package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.LogicalType;
import dev.tenon.engine.decode.TypedRecord;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Replaces the logical types inside one column's array, struct or map, so that it can be read without its schema. */
record NestedLogicalTypes(Json json, Decimals decimals, ColumnReader column) {
    @Nullable
    Object plain(@Nullable Object value, ConnectSchema schema) throws IOException, BadRow {
        LogicalType meaning = schema.meaning();
        if (value instanceof Long count) {
            return meaning.value(count);
        } else if (value instanceof TypedRecord struct) {
            if (meaning.kind() != LogicalType.Kind.VARIABLE_DECIMAL) {
                return plainStruct(struct, schema);
            }
            BigDecimal number = decimals.ofStruct(struct, column);
            return number == null ? struct : new TypedRecord.Numeral(number.toPlainString());
        } else if (value instanceof List<?> items) {
            return schema.type().equals("map")
                    ? plainPairs(items, schema.member(""))
                    : plainItems(items, schema.member(""));
        } else if (!(value instanceof String || value instanceof ByteBuffer)) {
            return value;
        }
        return meaning.kind() == LogicalType.Kind.DECIMAL && schema.size().isPresent()
                ? new TypedRecord.Numeral(
                        decimals.of(value, schema.size().getAsInt(), column).toPlainString())
                : meaning.value(JsonValues.text(value), json);
    }

    private TypedRecord plainStruct(TypedRecord struct, ConnectSchema schema) throws IOException, BadRow {
        TypedRecord plain = new TypedRecord();
        for (int i = 0; i < struct.names().size(); i++) {
            String name = struct.names().get(i);
            plain.add(name, plain(struct.values().get(i), schema.member(name)));
        }
        return plain;
    }

    private List<@Nullable Object> plainItems(List<?> items, ConnectSchema schema) throws IOException, BadRow {
        List<@Nullable Object> plain = new ArrayList<>();
        for (Object item : items) {
            plain.add(plain(item, schema));
        }
        return plain;
    }

    /** Kafka Connect writes a map whose keys are not strings, such as a sparse vector's, as an array of pairs. */
    private TypedRecord plainPairs(List<?> pairs, ConnectSchema values) throws IOException, BadRow {
        TypedRecord plain = new TypedRecord();
        for (Object item : pairs) {
            if (!(item instanceof List<?> pair) || pair.size() != 2) {
                throw column.refuse("[...]", "is not the map that the schema names", "correct the value or the schema");
            }
            Object key = pair.get(0);
            plain.add(
                    key == null || JsonValues.isNested(key) ? json.print(key) : JsonValues.text(key),
                    plain(pair.get(1), values));
        }
        return plain;
    }
}
