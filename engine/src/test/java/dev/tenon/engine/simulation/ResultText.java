package dev.tenon.engine.simulation;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.Output;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Writes the results of Tenon and of a batch engine alike: values with commas between, and times in microseconds. */
final class ResultText {
    private static final JsonFactory JSON = new JsonFactory();

    private ResultText() {}

    static String of(Output output) {
        try (JsonParser parser = JSON.createParser(output.json())) {
            parser.nextToken();
            return of(valuesOf(parser));
        } catch (IOException broken) {
            throw new UncheckedIOException(broken);
        }
    }

    static String of(List<?> values) {
        return values.stream().map(ResultText::print).collect(Collectors.joining(","));
    }

    private static List<Object> valuesOf(JsonParser parser) throws IOException {
        List<Object> values = new ArrayList<>();
        for (JsonToken token = parser.nextToken(); !token.isStructEnd(); token = parser.nextToken()) {
            if (token.isStructStart()) {
                values.add(valuesOf(parser));
            } else if (token == JsonToken.VALUE_NUMBER_FLOAT) {
                values.add(parser.getDoubleValue());
            } else if (token == JsonToken.VALUE_STRING && parser.getText().endsWith("Z")) {
                values.add(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse(parser.getText())));
            } else if (token != JsonToken.FIELD_NAME) {
                values.add(parser.getText());
            }
        }
        return values;
    }

    private static String print(Object value) {
        if (value instanceof List<?> list) {
            return "[" + of(list).replace(',', ' ') + "]";
        } else if (value instanceof Double || value instanceof BigDecimal) {
            // Engines differ in the last bits. The cut lies where no fraction of small numbers does.
            long scaled = (long) Math.floor(((Number) value).doubleValue() * 1e4 + 1 / Math.PI);
            return BigDecimal.valueOf(scaled, 4).stripTrailingZeros().toPlainString();
        }
        return String.valueOf(value).replace(',', ';');
    }
}
