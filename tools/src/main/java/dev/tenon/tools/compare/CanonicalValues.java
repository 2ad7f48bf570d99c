package dev.tenon.tools.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.tenon.core.value.Timestamps;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prints values so that equal ones have the same text. It ignores the order of fields, and equates a missing field with
 * NULL, 1.0 with 1, and one instant in any zone.
 */
public record CanonicalValues(Types types) {
    /** Says which values keep their types in an output. The others are compared as text. */
    enum Types {
        ALL,
        ALL_BUT_JSON,
        NONE
    }

    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,999})(\\.\\d{1,999})?([eE][-+]?\\d{1,4})?");
    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** Parses JSON, or returns null if it is malformed. */
    static @Nullable JsonNode parse(byte[] json) {
        try {
            return JSON.readTree(json);
        } catch (IOException | NumberFormatException notJson) {
            return null;
        }
    }

    /** The instant that a value spells in RFC 3339, if it does. */
    public static OptionalLong time(JsonNode value) {
        String text = value.isTextual() ? value.textValue() : "";
        boolean mayBe =
                text.length() >= "2025-03-01T10:00:00".length() && text.charAt(4) == '-' && text.charAt(13) == ':';
        Long micros = mayBe ? Timestamps.parse(text, ZoneOffset.UTC) : null;
        return micros == null ? OptionalLong.empty() : OptionalLong.of(micros);
    }

    /** Returns the canonical text, which has no control characters. That of NULL is empty. */
    String of(JsonNode value) {
        if (value.isNull() || value.isMissingNode()) {
            return "";
        } else if (value.isNumber()) {
            return value.decimalValue().stripTrailingZeros().toString();
        } else if (value.isObject()) {
            return value.properties().stream()
                    .map(field -> Map.entry(quoted(field.getKey()), of(field.getValue())))
                    .filter(field -> !field.getValue().isEmpty())
                    .map(field -> field.getKey() + ":" + field.getValue())
                    .sorted()
                    .collect(Collectors.joining(",", "{", "}"));
        } else if (value.isArray()) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            value.forEach(item -> items.add(of(item) + ";"));
            return items.toString();
        }
        OptionalLong time = time(value);
        if (time.isPresent()) {
            return "@" + time.getAsLong();
        }
        String text = value.asText();
        JsonNode nested = types != Types.ALL && (text.startsWith("{") || text.startsWith("["))
                ? parse(text.getBytes(UTF_8))
                : null;
        if (nested != null) {
            return of(nested);
        }
        return types == Types.NONE ? ofText(text) : value.isTextual() ? quoted(text) : text;
    }

    private String ofText(String text) {
        if (NUMBER.matcher(text).matches()) {
            return new BigDecimal(text).stripTrailingZeros().toString();
        }

        // Drop the apostrophe that CSV output adds to keep a spreadsheet from running a cell.
        return text.isEmpty() ? "" : quoted(text.matches("(?s)'[\\s=+\\-@].*") ? text.substring(1) : text);
    }

    private static String quoted(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }
}
