package dev.tenon.engine.decode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the values of a {@link TypedRecord} from JSON, and prints them as JSON. */
public final class JsonValues {
    /** A factory without limits, for text that was already checked against them when it arrived. */
    public static final JsonFactory UNLIMITED = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .streamWriteConstraints(StreamWriteConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .build())
            .build();

    /** PostgreSQL's greatest scale. A broken record could claim one whose plain text would fill the memory. */
    private static final int MAX_PLAIN_SCALE = 16_383;

    private JsonValues() {}

    /** Consumes the value at the parser's token. */
    static @Nullable Object read(JsonParser parser) throws IOException {
        JsonToken token = parser.currentToken();
        if (token == JsonToken.START_OBJECT) {
            TypedRecord record = new TypedRecord();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                parser.nextToken();
                record.add(name, read(parser));
            }
            return record;
        } else if (token == JsonToken.START_ARRAY) {
            List<@Nullable Object> items = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                items.add(read(parser));
            }
            return items;
        } else if (token.isNumeric()) {
            boolean isLong = token == JsonToken.VALUE_NUMBER_INT
                    && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER
                    && (parser.getLongValue() != 0 || parser.getTextLength() == 1); // -0 keeps its sign.
            return isLong ? Long.valueOf(parser.getLongValue()) : new TypedRecord.Numeral(parser.getText());
        }
        return token.isBoolean()
                ? Boolean.valueOf(parser.getBooleanValue())
                : token == JsonToken.VALUE_NULL ? null : parser.getText();
    }

    /** Whether a value is a struct, a map or an array. */
    public static boolean isNested(@Nullable Object value) {
        return value instanceof RawRecord || value instanceof List;
    }

    /** Whether a value is a number, and one that JSON has: NaN and the infinities are printed as strings. */
    public static boolean isNumber(Object value) {
        return (value instanceof Double || value instanceof Float)
                ? Double.isFinite(((Number) value).doubleValue())
                : (value instanceof Number || value instanceof TypedRecord.Numeral);
    }

    /** The text of a value that is not nested, without JSON's quotes. */
    public static String text(Object value) {
        if (value instanceof TypedRecord.Numeral number) {
            return number.text();
        } else if (value instanceof BigDecimal number && number.scale() >= 0 && number.scale() <= MAX_PLAIN_SCALE) {
            return number.toPlainString();
        } else if (value instanceof LocalDateTime local) {
            return local.toInstant(ZoneOffset.UTC).toString().replace("Z", "");
        } else if (value instanceof ByteBuffer bytes) {
            return ISO_8859_1
                    .decode(Base64.getEncoder().encode(bytes.duplicate()))
                    .toString();
        }
        return value.toString();
    }

    /** A value as JSON in UTF-8. */
    public static byte[] print(@Nullable Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = UNLIMITED.createGenerator(bytes)) {
            write(value, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static void write(@Nullable Object value, JsonGenerator out) throws IOException {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof TypedRecord record) {
            out.writeStartObject();
            for (int i = 0; i < record.names().size(); i++) {
                out.writeFieldName(record.names().get(i));
                write(record.values().get(i), out);
            }
            out.writeEndObject();
        } else if (value instanceof List<?> items) {
            out.writeStartArray();
            for (Object item : items) {
                write(item, out);
            }
            out.writeEndArray();
        } else if (value instanceof TypedRecord.EmbeddedJson json) {
            out.writeRawValue(json.text());
        } else if (value instanceof Boolean truth) {
            out.writeBoolean(truth);
        } else {
            String text = text(value);
            if (isNumber(value) && NumberSyntax.isPlain(text)) {
                out.writeNumber(text);
            } else {
                out.writeString(text);
            }
        }
    }

    public static String unquote(String json) {
        try (JsonParser parser = UNLIMITED.createParser(json)) {
            return parser.nextTextValue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
