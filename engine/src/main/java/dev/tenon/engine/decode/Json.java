package dev.tenon.engine.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import org.jspecify.annotations.Nullable;

/** Parses JSON within the limits, and puts what is wrong with it into users' words. Thread-safe. */
public final class Json {
    private static final int EXCERPT_BYTES = 1 << 16;
    private static final int BYTE_ORDER_MARK_BYTES = 3;

    private final JsonFactory factory;
    private final RecordLimits limits;

    public Json(RecordLimits limits) {
        this.limits = limits;
        this.factory = JsonFactory.builder()
                .disable(JsonFactory.Feature.CHARSET_DETECTION)
                .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
                .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS) // Python writes NaN and Infinity without quotes.
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(limits.jsonDepth())
                        .maxNumberLength(limits.digits())
                        .maxStringLength(Integer.MAX_VALUE)
                        .build())
                .streamWriteConstraints(StreamWriteConstraints.builder()
                        .maxNestingDepth(limits.jsonDepth())
                        .build())
                .build();
    }

    /** Where the text starts, after any byte-order mark. */
    public static int start(byte[] data) {
        boolean marked = data.length >= BYTE_ORDER_MARK_BYTES
                && data[0] == (byte) 0xEF
                && data[1] == (byte) 0xBB
                && data[2] == (byte) 0xBF;
        return marked ? BYTE_ORDER_MARK_BYTES : 0;
    }

    /** As much of a record as a report shows. */
    public static String excerpt(byte[] data) {
        return new String(data, 0, Math.min(data.length, EXCERPT_BYTES), UTF_8);
    }

    /** A parser whose byte offsets count from {@code start}. */
    public JsonParser parser(byte[] data, int start, int end) throws IOException {
        return factory.createParser(data, start, end - start);
    }

    JsonParser parser(InputStream in) throws IOException {
        return factory.createParser(in);
    }

    JsonParser parser(String text) throws IOException {
        return factory.createParser(text);
    }

    /** Consumes the value at the parser's token, and gives it without white space, its numbers as they were written. */
    public String compact(JsonParser parser) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = factory.createGenerator(text)) {
            int depth = 0;
            do {
                JsonToken token = parser.currentToken();
                if (!token.isNumeric()) {
                    out.copyCurrentEvent(parser);
                } else if (NumberSyntax.isPlain(parser.getText())) {
                    out.writeNumber(parser.getText());
                } else {
                    out.writeString(parser.getText());
                }
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            } while (depth > 0 && parser.nextToken() != null);
        }
        return text.toString();
    }

    /** A value of a {@link TypedRecord} as {@link #compact} would give it. */
    public String print(@Nullable Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = factory.createGenerator(text)) {
            JsonValues.write(value, out);
        }
        return text.toString();
    }

    /** The one value in a text, as a value of a {@link TypedRecord}. */
    @Nullable
    Object parse(String text) throws IOException {
        try (JsonParser parser = parser(text)) {
            boolean isEmpty = parser.nextToken() == null;
            Object value = isEmpty ? null : JsonValues.read(parser);
            if (isEmpty || parser.nextToken() != null) {
                throw new IOException("not one value");
            }
            return value;
        }
    }

    /** A value of a {@link TypedRecord}, parsed if it is JSON text. */
    public @Nullable Object resolve(@Nullable Object value) throws IOException {
        return value instanceof TypedRecord.EmbeddedJson text ? parse(text.text()) : value;
    }

    /** The whole of a record, with the objects and arrays that its {@link RawRecord#outline outline} leaves unread. */
    public TypedRecord parse(RawRecord record) throws BadRow {
        if (!(record instanceof JsonRecord text)) {
            return (TypedRecord) record;
        }
        try (JsonParser parser = parser(text.data(), text.first(), text.end())) {
            expectObject(parser.nextToken());
            return (TypedRecord) requireNonNull(JsonValues.read(parser));
        } catch (IOException e) {
            throw explain(e);
        }
    }

    String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    /** Checks that a record starts as an object. */
    public static void expectObject(@Nullable JsonToken first) throws BadRow {
        if (first == null) {
            throw new BadRow("the record is empty; send one JSON object");
        }
        if (first != JsonToken.START_OBJECT) {
            String found = first == JsonToken.START_ARRAY
                    ? "an array"
                    : first == JsonToken.VALUE_NULL ? "null" : "a single value";
            throw new BadRow("the record is " + found + ", not a JSON object; send one object for each row");
        }
    }

    /** Checks that nothing follows the record's object. */
    public static void expectEnd(JsonParser parser) throws BadRow {
        try {
            if (parser.nextToken() == null) {
                return;
            }
        } catch (IOException e) {
            throw trailingText();
        }
        throw trailingText();
    }

    private static BadRow trailingText() {
        return new BadRow("there is more text after the JSON object; send one object for each row");
    }

    /** The reason for a parser's failure. */
    public BadRow explain(IOException failure) {
        String message = String.valueOf(
                failure instanceof JsonProcessingException json ? json.getOriginalMessage() : failure.getMessage());
        if (failure instanceof StreamConstraintsException && message.contains("nesting")) {
            return new BadRow("the JSON is nested more than %s levels deep; raise %s if that is meant"
                    .formatted(limits.jsonDepth(), RecordLimits.JSON_DEPTH));
        }
        if (failure instanceof StreamConstraintsException && message.startsWith("Number")) {
            return new BadRow("a number has more than %s digits; raise %s if that is meant"
                    .formatted(limits.digits(), RecordLimits.DIGITS));
        }
        if (failure instanceof JsonEOFException || message.contains("end-of-input")) {
            return new BadRow("not valid JSON: it ends before the object does; see whether the record was cut short");
        }
        JsonLocation at = failure instanceof JsonProcessingException json ? json.getLocation() : null;
        String place = at == null || at.getByteOffset() < 0 ? "" : " near byte " + (at.getByteOffset() + 1);
        String cause =
                message.replaceFirst("(?s)(: enable `| \\(for \\w+ starting| \\(not recognized as|, from `).*", "");
        // A log omits the parser's message, which quotes the record, so the fix itself names the usual causes.
        String fix = at != null && at.getByteOffset() == 0
                ? "start each record with {, and remove comments and other text"
                : cause.matches("Unexpected character \\('(}'.*to start field name|]'.*expected a value).*")
                        ? "remove the comma before the closing bracket"
                        : "send one JSON object in UTF-8";
        return new BadRow("not valid JSON" + place + ": " + cause + "; " + fix);
    }
}
