package dev.tenon.formats.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.LogicalType;
import dev.tenon.engine.decode.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * As much of a Kafka Connect schema as tells what values mean.
 *
 * @param field the name of the field that it describes
 * @param type how the value is written, such as {@code int64} or {@code map}
 * @param size a decimal's scale, or a number of bits
 * @param fields a struct's
 * @param items an array's items, or a map's values
 */
record ConnectSchema(
        String field,
        String type,
        LogicalType meaning,
        OptionalInt size,
        List<ConnectSchema> fields,
        @Nullable ConnectSchema items) {
    static final ConnectSchema NONE = new ConnectSchema("", "", LogicalType.NONE, OptionalInt.empty(), List.of(), null);

    static ConnectSchema parse(Members.Span span, Json json) throws BadRow {
        try (JsonParser parser = json.parser(span.data(), span.start(), span.end())) {
            parser.nextToken();
            return read(parser);
        } catch (IOException e) {
            throw json.explain(e);
        }
    }

    private static ConnectSchema read(JsonParser parser) throws IOException {
        if (!parser.hasToken(JsonToken.START_OBJECT)) {
            parser.skipChildren();
            return NONE;
        }
        String field = "";
        String type = "";
        String name = "";
        OptionalInt size = OptionalInt.empty();
        List<ConnectSchema> fields = new ArrayList<>();
        ConnectSchema items = null;
        for (String member = parser.nextFieldName(); member != null; member = parser.nextFieldName()) {
            JsonToken token = parser.nextToken();
            switch (member) {
                case "field" -> field = parser.getValueAsString("");
                case "type" -> type = parser.getValueAsString("");
                case "name" -> name = parser.getValueAsString("");
                case "parameters" -> size = read(parser).size();
                case "scale", "length" ->
                    size = parser.getText().matches("-?\\d{1,9}")
                            ? OptionalInt.of(Integer.parseInt(parser.getText()))
                            : OptionalInt.empty();
                case "items", "values" -> items = read(parser);
                case "fields" -> {
                    while (token == JsonToken.START_ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
                        fields.add(read(parser));
                    }
                }
                default -> {}
            }
            parser.skipChildren();
        }
        return new ConnectSchema(field, type, LogicalType.named(name), size, fields, items);
    }

    /** The schema of a nested field. */
    ConnectSchema at(List<String> path) {
        ConnectSchema schema = this;
        for (String step : path) {
            schema = schema.member(step);
        }
        return schema;
    }

    /** That of a struct's field, whose name matches as a column's does, or of any value in an array or a map. */
    ConnectSchema member(String wanted) {
        if (items != null) {
            return items;
        }
        List<String> names = fields.stream().map(member -> member.field).toList();
        return Names.meant(wanted, names)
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
