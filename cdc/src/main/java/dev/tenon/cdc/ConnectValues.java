package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.TypedRecord;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * Turns Kafka Connect's values and schemas into those of a {@link TypedRecord}. They have the shapes that Connect's JSON
 * converter gives them, so that a row of a live database is read by the same rules as one from a topic.
 */
final class ConnectValues {
    private ConnectValues() {}

    /** Prints a struct as JSON. The ids of snapshot rows are made from this text, so it must not change. */
    static String text(Struct struct) {
        return new String(JsonValues.print(of(struct.schema(), struct)), UTF_8);
    }

    /** Converts a value. NULL stays NULL, and does not become the column's default. */
    @SuppressWarnings("ByteBufferBackingArray") // Connect's converter also takes the whole array.
    static @Nullable Object of(Schema schema, @Nullable Object value) {
        if (value instanceof Struct struct) {
            TypedRecord record = new TypedRecord();
            for (Field field : schema.fields()) {
                record.add(field.name(), of(field.schema(), struct.getWithoutDefault(field.name())));
            }
            return record;
        } else if (value instanceof List<?> items) {
            return items.stream().map(item -> of(schema.valueSchema(), item)).toList();
        } else if (value instanceof Map<?, ?> map) {
            return ofMap(schema, map);
        } else if (value instanceof BigDecimal number) {
            return ByteBuffer.wrap(Decimal.fromLogical(schema, number));
        } else if (value instanceof java.util.Date time) {
            return switch (schema.name()) {
                case Date.LOGICAL_NAME -> (long) Date.fromLogical(schema, time);
                case Time.LOGICAL_NAME -> (long) Time.fromLogical(schema, time);
                default -> Timestamp.fromLogical(schema, time);
            };
        } else if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        } else if (value instanceof ByteBuffer bytes) {
            return ByteBuffer.wrap(bytes.array());
        }
        return value instanceof Integer || value instanceof Short || value instanceof Byte
                ? Long.valueOf(((Number) value).longValue())
                : value;
    }

    /** A map whose keys are not strings is an array of pairs. */
    private static Object ofMap(Schema schema, Map<?, ?> map) {
        if (schema.keySchema().type() != Schema.Type.STRING) {
            return map.entrySet().stream()
                    .map(entry -> Arrays.asList(
                            of(schema.keySchema(), entry.getKey()), of(schema.valueSchema(), entry.getValue())))
                    .toList();
        }
        TypedRecord record = new TypedRecord();
        map.forEach((key, value) -> record.add(String.valueOf(key), of(schema.valueSchema(), value)));
        return record;
    }

    /** As much of a schema as tells what its values mean. */
    static TypedRecord describe(Schema schema) {
        TypedRecord described =
                new TypedRecord().add("type", schema.type().getName()).add("name", schema.name());
        if (schema.parameters() != null) {
            TypedRecord parameters = new TypedRecord();
            schema.parameters().forEach(parameters::add);
            described.add("parameters", parameters);
        }
        if (schema.type() == Schema.Type.STRUCT) {
            described.add(
                    "fields",
                    schema.fields().stream()
                            .map(field -> describe(field.schema()).add("field", field.name()))
                            .toList());
        } else if (schema.type() == Schema.Type.ARRAY || schema.type() == Schema.Type.MAP) {
            described.add("items", describe(schema.valueSchema()));
        }
        return described;
    }
}
