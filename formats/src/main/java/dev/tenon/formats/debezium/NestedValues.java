package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.LogicalType;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;

/** Rewrites one column's array, struct or map so that the logical types inside it can be read without its schema. */
record NestedValues(Json json, Decimals decimals, ColumnReader column) {
    private static final JsonFactory WRITERS = new JsonFactory();

    String plain(String compact, ConnectSchema schema) throws IOException, BadRow {
        byte[] data = compact.getBytes(UTF_8);
        StringWriter text = new StringWriter();
        try (JsonParser in = json.parser(data, 0, data.length);
                JsonGenerator out = WRITERS.createGenerator(text)) {
            in.nextToken();
            copy(in, schema, out);
        }
        return text.toString();
    }

    private void copy(JsonParser in, ConnectSchema schema, JsonGenerator out) throws IOException, BadRow {
        JsonToken token = in.currentToken();
        LogicalType meaning = schema.meaning();
        if (token == JsonToken.VALUE_STRING
                && meaning.kind() == LogicalType.Kind.DECIMAL
                && schema.size().isPresent()) {
            out.writeNumber(
                    decimals.of(in.getText(), schema.size().getAsInt(), column).toPlainString());
        } else if (token == JsonToken.VALUE_STRING) {
            meaning.write(in.getText(), json, out);
        } else if (token == JsonToken.VALUE_NUMBER_INT && in.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
            meaning.write(in.getLongValue(), out);
        } else if (token == JsonToken.START_OBJECT && meaning.kind() == LogicalType.Kind.VARIABLE_DECIMAL) {
            String struct = json.compact(in);
            BigDecimal number = decimals.ofStruct(struct, column);
            out.writeRawValue(number == null ? struct : number.toPlainString());
        } else if (token == JsonToken.START_OBJECT) {
            copyObject(in, schema, out);
        } else if (token == JsonToken.START_ARRAY && schema.type().equals("map")) {
            copyPairs(in, schema.member(""), out);
        } else if (token == JsonToken.START_ARRAY) {
            out.writeStartArray();
            while (in.nextToken() != JsonToken.END_ARRAY) {
                copy(in, schema.member(""), out);
            }
            out.writeEndArray();
        } else {
            out.writeRawValue(json.compact(in));
        }
    }

    private void copyObject(JsonParser in, ConnectSchema schema, JsonGenerator out) throws IOException, BadRow {
        out.writeStartObject();
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            out.writeFieldName(name);
            in.nextToken();
            copy(in, schema.member(name), out);
        }
        out.writeEndObject();
    }

    /** Kafka Connect writes a map whose keys are not strings, such as a sparse vector's, as an array of pairs. */
    private void copyPairs(JsonParser in, ConnectSchema values, JsonGenerator out) throws IOException, BadRow {
        out.writeStartObject();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            expect(in.hasToken(JsonToken.START_ARRAY) && in.nextToken() != JsonToken.END_ARRAY);
            out.writeFieldName(in.hasToken(JsonToken.VALUE_STRING) ? in.getText() : json.compact(in));
            expect(in.nextToken() != JsonToken.END_ARRAY);
            copy(in, values, out);
            expect(in.nextToken() == JsonToken.END_ARRAY);
        }
        out.writeEndObject();
    }

    private void expect(boolean isPair) throws BadRow {
        if (!isPair) {
            throw column.refuse("[...]", "is not the map that the schema names", "correct the value or the schema");
        }
    }
}
