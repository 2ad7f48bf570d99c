package dev.tenon.engine.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Bytes that should be one JSON object in UTF-8, which is found out when they are read. It keeps the array. */
public record JsonRecord(byte[] data, int start, int end) implements RawRecord {
    public static JsonRecord of(byte[] data) {
        return new JsonRecord(data, 0, data.length);
    }

    int first() {
        return start == 0 ? Json.start(data) : start;
    }

    /** Whether it is empty or {@code null}, as a tombstone is. */
    public boolean isVoid() {
        int from = first();
        int to = end;
        while (from < to && Character.isWhitespace(data[from])) {
            from++;
        }
        while (from < to && Character.isWhitespace(data[to - 1])) {
            to--;
        }
        return from == to || (to - from == "null".length() && new String(data, from, to - from, UTF_8).equals("null"));
    }

    @Override
    public TypedRecord outline(Json json) throws BadRow {
        TypedRecord fields = new TypedRecord();
        try (JsonParser parser = json.parser(data, first(), end)) {
            Json.expectObject(parser.nextToken());
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken token = parser.nextToken();
                fields.add(name, token.isScalarValue() ? JsonValues.read(parser) : skip(parser));
            }
            Json.expectEnd(parser);
        } catch (IOException e) {
            throw json.explain(e);
        }
        return fields;
    }

    private Object skip(JsonParser parser) throws IOException {
        int from = first() + (int) parser.currentTokenLocation().getByteOffset();
        int to = first() + (int) parser.skipChildren().currentTokenLocation().getByteOffset() + 1;
        return parser.hasToken(JsonToken.END_ARRAY) ? List.of() : new JsonRecord(data, from, to);
    }

    @Override
    public byte[] text() {
        return start == 0 && end == data.length ? data : Arrays.copyOfRange(data, start, end);
    }

    @Override
    public long size() {
        return data.length;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JsonRecord that && Arrays.equals(data, start, end, that.data, that.start, that.end);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(text());
    }
}
