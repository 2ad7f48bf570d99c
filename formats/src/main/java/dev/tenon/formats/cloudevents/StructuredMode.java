package dev.tenon.formats.cloudevents;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.tenon.core.spec.Limit;
import dev.tenon.engine.decode.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads events in the JSON format. Their data is cut out of the body as it stands, so numbers keep their digits. */
public final class StructuredMode {
    /** The nesting that is allowed in skipped JSON. It is limited because even a skipped level takes memory. */
    private static final int SKIPPED_DEPTH = 10_000;

    private static final int MAX_EVENTS = Limit.BATCH_EVENTS.intIn(System.getenv());

    /** Lenient, since data is only skipped here. Its decoder enforces the limits, and rejects only that row. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Math.max(SKIPPED_DEPTH, Limit.JSON_DEPTH.intIn(System.getenv()) + 2))
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private static final byte[] NO_DATA = {};

    private final byte[] body;
    private final JsonParser parser;

    private StructuredMode(byte[] body, JsonParser parser) {
        this.body = body;
        this.parser = parser;
    }

    /** Reads a body's one event, or a batch's events. Throws {@link BadEvent} if any is not a CloudEvent. */
    public static List<Event> read(byte[] sent, boolean batch) {
        int start = Json.start(sent);
        byte[] body = start > 0 ? Arrays.copyOfRange(sent, start, sent.length) : sent;
        try (JsonParser parser = JSON.createParser(body)) {
            StructuredMode reader = new StructuredMode(body, parser);
            parser.nextToken();
            List<Event> events = batch ? reader.batch() : List.of(reader.event(""));
            if (parser.nextToken() != null) {
                throw new BadEvent(
                        "not a CloudEvent: more follows the body's JSON value; send several events as one array, with Content-Type application/cloudevents-batch+json");
            }
            return events;
        } catch (StreamConstraintsException excessive) {
            throw new BadEvent(
                    String.valueOf(excessive.getMessage()).contains("nesting")
                            ? "the body is nested too deeply; raise " + Limit.JSON_DEPTH.variable()
                                    + " if that is meant"
                            : "not a CloudEvent: a field's name is too long");
        } catch (JsonProcessingException malformed) {
            JsonLocation at = malformed.getLocation();
            throw new BadEvent("not a CloudEvent: the body is not valid JSON"
                    + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr())
                    + ": "
                    + String.valueOf(malformed.getOriginalMessage())
                            .replaceFirst("(?s) \\((start marker|for \\w+ starting) at.*", ""));
        } catch (IOException notText) {
            throw notUtf8();
        }
    }

    private static BadEvent notUtf8() {
        return new BadEvent("not a CloudEvent: the body is not UTF-8");
    }

    private List<Event> batch() throws IOException {
        if (parser.currentToken() != JsonToken.START_ARRAY) {
            throw new BadEvent("not a batch of CloudEvents: the body must be a JSON array");
        }
        List<Event> events = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (events.size() == MAX_EVENTS) {
                throw BadEvent.tooLarge("the batch has more than %d events: send fewer at a time, or raise %s"
                        .formatted(MAX_EVENTS, Limit.BATCH_EVENTS.variable()));
            }
            events.add(event(" of event " + (events.size() + 1) + " in the batch"));
        }
        return events;
    }

    private Event event(String which) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw new BadEvent("not a CloudEvent: the body" + which + " must be a JSON object");
        }
        Map<String, String> attributes = new HashMap<>();
        byte[] data = null;
        String text = null;
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            JsonToken value = parser.nextToken();
            if (value == JsonToken.VALUE_NULL) {
                continue;
            }
            if (name.equals("data") || name.equals("data_base64")) {
                if (data != null) {
                    throw new BadEvent(
                            "not a CloudEvent: the data" + which + " is given twice; keep one of data and data_base64");
                }
                text = name.equals("data") && value == JsonToken.VALUE_STRING ? parser.getText() : null;
                data = name.equals("data") ? rawValue() : base64(which);
            } else if (value.isScalarValue()) {
                attributes.put(name.toLowerCase(Locale.ROOT), parser.getText());
            } else {
                parser.skipChildren();
            }
        }
        Event.checkRequired(attributes::get, name -> "the attribute " + name + which);
        if (text != null && !isJson(attributes.get("datacontenttype"))) {
            data = text.getBytes(UTF_8);
        }
        return new Event(attributes, data == null ? NO_DATA : data);
    }

    private static boolean isJson(@Nullable String contentType) {
        return contentType == null || contentType.toLowerCase(Locale.ROOT).contains("json");
    }

    private byte[] rawValue() throws IOException {
        if (parser.currentToken().isScalarValue() && parser.currentToken() != JsonToken.VALUE_STRING) {
            return parser.getText().getBytes(UTF_8);
        }
        long start = parser.currentTokenLocation().getByteOffset();
        if (start < 0) {
            throw notUtf8();
        }
        parser.skipChildren();
        return Arrays.copyOfRange(
                body, (int) start, (int) parser.currentLocation().getByteOffset());
    }

    private byte[] base64(String which) throws IOException {
        try {
            if (parser.currentToken() == JsonToken.VALUE_STRING) {
                return Base64.getDecoder().decode(parser.getText().replaceAll("\\s", ""));
            }
        } catch (IllegalArgumentException malformed) {
            // It is refused below, like a value that is no string.
        }
        throw new BadEvent("not a CloudEvent: data_base64" + which + " is not a string in Base64");
    }
}
