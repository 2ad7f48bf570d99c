package dev.tenon.blackbox;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** JSON whose numbers keep their digits. */
public final class Json {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private Json() {}

    public static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new AssertionError("not JSON: " + text, e);
        }
    }

    public static List<JsonNode> parseLines(String text) {
        return text.lines().map(Json::parse).toList();
    }

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    /** The named fields of a row as {@code "o1 NULL gold"}, for short assertions. A missing field fails. */
    public static String brief(JsonNode row, String... fields) {
        return Stream.of(fields)
                .map(row::required)
                .map(value -> value.isNull() ? "NULL" : value.asText())
                .collect(Collectors.joining(" "));
    }
}
