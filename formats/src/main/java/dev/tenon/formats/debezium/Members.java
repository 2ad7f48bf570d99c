package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.Names;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The members of one JSON object: the text of its scalars, and where its objects lie, to be read when needed. */
final class Members {
    /** Where a JSON value lies in a record. */
    record Span(byte[] data, int start, int end) {
        static Span of(byte[] data) {
            return new Span(data, Json.start(data), data.length);
        }

        byte[] bytes() {
            return start == 0 && end == data.length ? data : Arrays.copyOfRange(data, start, end);
        }

        String text() {
            return new String(data, start, end - start, UTF_8);
        }

        /** Whether it is empty or {@code null}, as a tombstone is. */
        boolean isVoid() {
            int from = start;
            int to = end;
            while (from < to && Character.isWhitespace(data[from])) {
                from++;
            }
            while (from < to && Character.isWhitespace(data[to - 1])) {
                to--;
            }
            return from == to
                    || (to - from == "null".length() && new String(data, from, to - from, UTF_8).equals("null"));
        }
    }

    private enum Other {
        NULL,
        ARRAY
    }

    private static final Pattern BLANK = Pattern.compile("|0(\\.0+)?|false|AA==|1970-01-01[T0:.Z]*");

    private final Span span;
    private final Map<String, Object> values = new LinkedHashMap<>();

    private Members(Span span) {
        this.span = span;
    }

    static Members of(Span span, Json json) throws BadRow {
        Members members = new Members(span);
        try (JsonParser parser = json.parser(span.data(), span.start(), span.end())) {
            Json.expectObject(parser.nextToken());
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                members.values.put(name, members.value(parser));
            }
            Json.expectEnd(parser);
        } catch (IOException e) {
            throw json.explain(e);
        }
        return members;
    }

    private Object value(JsonParser parser) throws IOException {
        JsonToken token = parser.nextToken();
        if (token.isScalarValue()) {
            return token == JsonToken.VALUE_NULL ? Other.NULL : parser.getText();
        }
        int start = offset(parser);
        parser.skipChildren();
        return token == JsonToken.START_ARRAY ? Other.ARRAY : new Span(span.data(), start, offset(parser) + 1);
    }

    private int offset(JsonParser parser) {
        return span.start() + (int) parser.currentTokenLocation().getByteOffset();
    }

    Span span() {
        return span;
    }

    Set<String> names() {
        return values.keySet();
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    /** The name of the member that a column reads by this name, if there is one. */
    @Nullable
    String find(String wanted) {
        return has(wanted) ? wanted : Names.meant(wanted, names()).orElse(null);
    }

    /** Whether it is NULL, or the zero, empty text or epoch that Debezium gives a column that cannot be NULL. */
    boolean isBlank(String name) {
        String text = text(name);
        return text == null ? !has(name) || isNull(name) : BLANK.matcher(text).matches();
    }

    boolean isNull(String name) {
        return values.get(name) == Other.NULL;
    }

    /** The text of a string, number or boolean. */
    @Nullable
    String text(String name) {
        return values.get(name) instanceof String text ? text : null;
    }

    @Nullable
    Span object(String name) {
        return values.get(name) instanceof Span object ? object : null;
    }

    /** Whether this is Kafka Connect's wrapper, and not a row that happens to have a payload. */
    boolean isWrapper() {
        return (object("payload") != null || isNull("payload"))
                && (values.size() == 1 || (values.size() == 2 && (object("schema") != null || isNull("schema"))));
    }
}
