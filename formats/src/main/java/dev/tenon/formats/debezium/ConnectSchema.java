package dev.tenon.formats.debezium;

import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.LogicalType;
import dev.tenon.engine.decode.TypedRecord;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a Kafka Connect schema that tells what values mean.
 *
 * @param field the name of the field that it describes
 * @param type how the value is written, such as {@code int64} or {@code map}
 * @param size a decimal's scale, or a number of bits
 * @param fields the fields of a struct
 * @param items the schema of an array's items, or of a map's values
 */
record ConnectSchema(
        String field,
        String type,
        LogicalType meaning,
        OptionalInt size,
        List<ConnectSchema> fields,
        @Nullable ConnectSchema items) {
    static final ConnectSchema NONE = new ConnectSchema("", "", LogicalType.NONE, OptionalInt.empty(), List.of(), null);

    /** Reads a schema in the form that Kafka Connect's JSON converter gives it. */
    static ConnectSchema of(@Nullable Object described) {
        if (!(described instanceof TypedRecord schema)) {
            return NONE;
        }
        TypedRecord parameters = schema.get("parameters") instanceof TypedRecord given ? given : schema;
        String size = text(parameters, parameters.get("scale") == null ? "length" : "scale");
        Object items = schema.get(schema.names().contains("items") ? "items" : "values");
        return new ConnectSchema(
                text(schema, "field"),
                text(schema, "type"),
                LogicalType.named(text(schema, "name")),
                size.matches("-?\\d{1,9}") ? OptionalInt.of(Integer.parseInt(size)) : OptionalInt.empty(),
                schema.get("fields") instanceof List<?> fields
                        ? fields.stream().map(ConnectSchema::of).toList()
                        : List.of(),
                items == null ? null : of(items));
    }

    private static String text(TypedRecord schema, String name) {
        Object value = schema.get(name);
        return value == null || JsonValues.isNested(value) ? "" : JsonValues.text(value);
    }

    ConnectSchema at(List<String> path) {
        ConnectSchema schema = this;
        for (String step : path) {
            schema = schema.member(step);
        }
        return schema;
    }

    /** Returns the schema of a struct's field, matched by name as columns are, or of any value in an array or a map. */
    ConnectSchema member(String wanted) {
        if (items != null) {
            return items;
        }
        List<String> names = fields.stream().map(member -> member.field).toList();
        return FieldNames.meant(wanted, names)
                .map(name -> fields.get(names.indexOf(name)))
                .orElse(NONE);
    }

    /** The schema of a change event's rows, or this one if it describes a plain row. */
    ConnectSchema row() {
        return Stream.of(member("after"), member("before"))
                .filter(row -> !row.fields.isEmpty())
                .findFirst()
                .orElse(this);
    }
}
