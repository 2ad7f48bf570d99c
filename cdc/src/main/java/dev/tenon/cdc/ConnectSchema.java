package dev.tenon.cdc;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * As much of a Kafka Connect schema as tells what values mean.
 *
 * @param field the name of the field that it describes
 * @param name its logical type, if any
 * @param scale a decimal's
 * @param fields a struct's
 */
record ConnectSchema(String field, String name, OptionalInt scale, List<ConnectSchema> fields) {
    static final ConnectSchema NONE = new ConnectSchema("", "", OptionalInt.empty(), List.of());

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
        String name = "";
        OptionalInt scale = OptionalInt.empty();
        List<ConnectSchema> fields = new ArrayList<>();
        for (String member = parser.nextFieldName(); member != null; member = parser.nextFieldName()) {
            JsonToken token = parser.nextToken();
            switch (member) {
                case "field" -> field = parser.getValueAsString("");
                case "name" -> name = parser.getValueAsString("");
                case "parameters" -> scale = read(parser).scale();
                case "scale" ->
                    scale = parser.getText().matches("-?\\d{1,9}")
                            ? OptionalInt.of(Integer.parseInt(parser.getText()))
                            : OptionalInt.empty();
                case "fields" -> {
                    while (token == JsonToken.START_ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
                        fields.add(read(parser));
                    }
                }
                default -> {}
            }
            parser.skipChildren();
        }
        return new ConnectSchema(field, name, scale, fields);
    }

    /** The schema of a nested field; names match as those of columns do. */
    ConnectSchema at(List<String> path) {
        ConnectSchema schema = this;
        for (String step : path) {
            schema = schema.member(step);
        }
        return schema;
    }

    private ConnectSchema member(String wanted) {
        return fields.stream()
                .filter(member -> member.field.equals(wanted))
                .findFirst()
                .or(() -> fields.stream()
                        .filter(member -> member.field.equalsIgnoreCase(wanted))
                        .findFirst())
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
