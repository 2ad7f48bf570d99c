package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.core.time.Times;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.formats.avro.AvroDecoder;
import dev.tenon.state.Clock;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A client of a schema registry with Confluent's API. It serves one thread, and keeps each schema that it has been given. */
public final class RegistryClient {
    private static final int TIME_LIMIT_MILLIS = 5000;
    private static final int MAX_SCHEMAS = 10_000;
    private static final int NO_SUCH_SCHEMA = 40403;

    /** How long a schema is waited for. A registry's replica lags by far less, and a broken record must not stall its partition. */
    private static final long WAIT_MICROS = 15_000_000;

    /**
     * The shorter wait that applies for a minute after a wait has timed out. Records that are not in the registry's
     * format may each seem to name a different id.
     */
    private static final long SHORT_WAIT_MICROS = 500_000;

    private static final long SHORT_WAITS_MICROS = 60_000_000;
    private static final long RETRY_MICROS = 250_000;

    /** How the records of one schema are read. */
    interface Format {
        /** Returns a {@link JsonRecord} for JSON Schema, or what {@link AvroDecoder#decode} returns for Avro. */
        @Nullable
        Object decode(byte[] data, int start, boolean withSchema) throws BadRow;
    }

    private final SchemaRegistry registry;
    private final ObjectMapper json = new ObjectMapper();
    private final Map<Integer, Format> formats = new HashMap<>();

    /** When each id that the registry lacks was last requested. */
    private final Map<Integer, Long> missing = new HashMap<>();

    private final Clock clock;
    private long waitsShortlyUntil = Times.BEGINNING;

    public RegistryClient(SchemaRegistry registry) {
        this(registry, Clock.SYSTEM);
    }

    RegistryClient(SchemaRegistry registry, Clock clock) {
        this.registry = registry;
        this.clock = clock;
    }

    /** Throws {@link KafkaError} unless a registry answers. */
    public void check() {
        get("/subjects");
    }

    /**
     * Returns the format for a schema id. It throws {@link KafkaError} if the registry does not answer, since that is
     * not the record's fault.
     *
     * @param waits whether to wait a while for a schema that the registry lacks
     */
    Format format(int id, boolean waits) {
        Format known = formats.get(id);
        if (known != null) {
            return known;
        }
        if (formats.size() + missing.size() >= MAX_SCHEMAS) {
            formats.clear();
            missing.clear();
        }
        Long askedMicros = missing.get(id);
        if (askedMicros == null || clock.nowMicros() - askedMicros >= RETRY_MICROS) {
            // No registry gives out an id below 1.
            JsonNode answer = askedMicros == null && waits && id > 0 ? awaitSchema(id) : schema(id);
            if (answer.has("schema")) {
                missing.remove(id);
                return formats.computeIfAbsent(id, unused -> formatOf(id, answer));
            }
            missing.put(id, clock.nowMicros());
        }
        return refusing("the registry at %s has no schema %d; check schema-registry".formatted(registry, id));
    }

    private JsonNode awaitSchema(int id) {
        long start = clock.nowMicros();
        long giveUpMicros = start + (start < waitsShortlyUntil ? SHORT_WAIT_MICROS : WAIT_MICROS);
        JsonNode answer = schema(id);
        while (!answer.has("schema") && clock.nowMicros() < giveUpMicros) {
            clock.sleep(RETRY_MICROS);
            answer = schema(id);
        }
        if (!answer.has("schema")) {
            waitsShortlyUntil = clock.nowMicros() + SHORT_WAITS_MICROS;
        }
        return answer;
    }

    private JsonNode schema(int id) {
        return get("/schemas/ids/" + id);
    }

    private Format formatOf(int id, JsonNode answer) {
        String type = answer.path("schemaType").asText("AVRO");
        if (type.equals("JSON")) {
            return (data, start, withSchema) -> JsonRecord.of(Arrays.copyOfRange(data, start, data.length));
        } else if (!type.equals("AVRO")) {
            return refusing("schema %d is %s; only Avro and JSON Schema are read".formatted(id, type));
        }
        try {
            Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
            return new AvroDecoder(parse(answer, parser, new HashSet<>()))::decode;
        } catch (AvroRuntimeException invalid) {
            return refusing("schema %d is not valid Avro: %s".formatted(id, invalid.getMessage()));
        }
    }

    /** Parses a schema, after the schemas that it references. */
    private Schema parse(JsonNode answer, Schema.Parser parser, Set<String> parsed) {
        for (JsonNode reference : answer.path("references")) {
            String subject =
                    URLEncoder.encode(reference.path("subject").asText(), UTF_8).replace("+", "%20");
            String path = "/subjects/%s/versions/%d"
                    .formatted(subject, reference.path("version").asInt());
            if (parsed.add(path)) {
                parse(get(path), parser, parsed);
            }
        }
        return parser.parse(answer.path("schema").asText());
    }

    private static Format refusing(String reason) {
        return (data, start, withSchema) -> {
            throw new BadRow(reason);
        };
    }

    private JsonNode get(String path) {
        try {
            HttpURLConnection request = (HttpURLConnection)
                    URI.create(registry.address() + path).toURL().openConnection();
            request.setConnectTimeout(TIME_LIMIT_MILLIS);
            request.setReadTimeout(TIME_LIMIT_MILLIS);
            request.setInstanceFollowRedirects(false);
            request.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
            registry.userInfo().ifPresent(user -> request.setRequestProperty("Authorization", basic(user)));
            int status = request.getResponseCode();
            try (InputStream body = status < 400 ? request.getInputStream() : request.getErrorStream()) {
                String text = body == null ? "" : new String(body.readAllBytes(), UTF_8).strip();
                JsonNode answer = json.readTree(text.startsWith("{") || text.startsWith("[") ? text : "null");
                boolean answered = answer.isArray() || answer.has("schema");
                if ((status == 200 && answered) || answer.path("error_code").asInt() == NO_SUCH_SCHEMA) {
                    return answer;
                }
            }
            throw trouble(
                    status == 401 || status == 403
                            ? "refuses the login; write its address as https://USER:PASSWORD@HOST"
                            : "answers %s with status %d and no schema; check schema-registry".formatted(path, status));
        } catch (IOException | IllegalArgumentException thrown) {
            throw trouble("does not answer (%s); check schema-registry".formatted(thrown.getMessage()));
        }
    }

    private static String basic(String userInfo) {
        return "Basic "
                + Base64.getEncoder()
                        .encodeToString(SchemaRegistry.percentDecoded(userInfo).getBytes(UTF_8));
    }

    private KafkaError trouble(String what) {
        return new KafkaError("the schema registry at " + registry + " " + what, true);
    }
}
