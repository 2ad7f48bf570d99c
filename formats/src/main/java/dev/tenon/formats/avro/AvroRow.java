package dev.tenon.formats.avro;

import dev.tenon.engine.decode.TypedRecord;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The row in the records of an Avro schema: the whole record, or a change event's {@code before} and {@code after}.
 *
 * @param depth how many records lie around it
 */
record AvroRow(Schema schema, int depth) {
    /** Finds the row in a schema, or returns null if the schema is not a record's. */
    static @Nullable AvroRow in(Schema root) {
        if (root.getType() != Schema.Type.RECORD) {
            return null;
        }
        Schema.Field after = root.getField("op") == null ? null : root.getField("after");
        Schema row = after == null ? null : withoutNull(after.schema());
        return row != null && row.getType() == Schema.Type.RECORD ? new AvroRow(row, 1) : new AvroRow(root, 0);
    }

    /** The one type of a union with null; a union of several stays as it is. */
    static Schema withoutNull(Schema type) {
        List<Schema> others = type.isUnion()
                ? type.getTypes().stream()
                        .filter(each -> each.getType() != Schema.Type.NULL)
                        .toList()
                : List.of();
        return others.size() == 1 ? others.get(0) : type;
    }

    /** Converts the schema to Kafka Connect's form, with the logical types of only single values and arrays. */
    TypedRecord connectSchema() {
        List<TypedRecord> fields = schema.getFields().stream()
                .map(field -> describe(field.schema()).add("field", field.name()))
                .toList();
        return new TypedRecord().add("fields", fields);
    }

    private static TypedRecord describe(Schema optional) {
        Schema type = withoutNull(optional);
        TypedRecord described = new TypedRecord();
        String name = Objects.requireNonNullElse(type.getProp("connect.name"), "");
        name = name.isEmpty() ? Objects.requireNonNullElse(type.getProp("logicalType"), "") : name;
        described.add(
                "type",
                switch (type.getType()) {
                    case INT -> Objects.requireNonNullElse(type.getProp("connect.type"), "int32");
                    case LONG -> "int64";
                    case RECORD, ENUM, ARRAY, MAP, UNION, FIXED, STRING, BYTES, FLOAT, DOUBLE, BOOLEAN, NULL ->
                        type.getType().name().toLowerCase(Locale.ROOT);
                });
        if (!name.isEmpty()) {
            described.add("name", name);
        }
        if (type.getObjectProp("connect.parameters") instanceof Map<?, ?> parameters
                && parameters.get("length") != null) {
            described.add("parameters", new TypedRecord().add("length", String.valueOf(parameters.get("length"))));
        }
        if (type.getType() == Schema.Type.ARRAY && !AvroDecoder.isMapEntry(type.getElementType())) {
            described.add("items", describe(type.getElementType()));
        }
        return described;
    }
}
