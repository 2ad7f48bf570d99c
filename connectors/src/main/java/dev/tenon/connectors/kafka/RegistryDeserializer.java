package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import dev.tenon.core.spec.ChangeFormat;
import dev.tenon.core.spec.Limit;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.JsonValues;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.TypedRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Turns keys and values in the schema registry's wire format, a zero byte and a schema's id, into records. */
final class RegistryDeserializer {
    private static final int PREFIX_BYTES = 5;

    private final long maxBytes = Limit.EVENT_BYTES.in(System.getenv());
    private final @Nullable RegistryClient registry;

    RegistryDeserializer(@Nullable SchemaRegistry address) {
        this.registry = address == null ? null : new RegistryClient(address);
    }

    /** A value as JSON, for a command that shows or compares it. */
    byte @Nullable [] value(byte @Nullable [] value) throws BadRow {
        RawRecord record = value(value, false);
        return record == null ? null : record.text();
    }

    /**
     * A value that is not in the wire format is taken for JSON.
     *
     * @param withSchema for a table: Avro then comes with a Connect schema, as Debezium's JSON does, and is read alike
     */
    @Nullable
    RawRecord value(byte @Nullable [] value, boolean withSchema) throws BadRow {
        if (value == null) {
            return null;
        }
        Object decoded = decode(value, withSchema, true);
        // A value that is not a record is passed on as JSON, to be rejected as such JSON is or taken as a tombstone.
        return decoded instanceof RawRecord record ? record : JsonRecord.of(JsonValues.print(decoded));
    }

    private @Nullable Object decode(byte[] value, boolean withSchema, boolean waits) throws BadRow {
        RegistryClient.Format format = formatOf(value, waits);
        return format == null ? JsonRecord.of(value) : format.decode(value, PREFIX_BYTES, withSchema);
    }

    private RegistryClient.@Nullable Format formatOf(byte[] value, boolean waits) throws BadRow {
        if (value.length > maxBytes) {
            throw new BadRow("the record is longer than %s bytes; raise %s if that is meant"
                    .formatted(maxBytes, Limit.EVENT_BYTES.variable()));
        }
        if (value.length < PREFIX_BYTES || value[0] != 0) {
            return null;
        }
        if (registry == null) {
            throw new BadRow("the value starts with a zero byte, so it is not JSON;"
                    + " if it is Avro or JSON Schema, add schema-registry: URL");
        }
        return registry.format(ByteBuffer.wrap(value).getInt(1), waits);
    }

    /** Whether a key may be a binary long or UUID. These often start with zero, so their "schema" is not awaited. */
    private static boolean mayBeBinary(byte[] key) {
        return key.length == Long.BYTES || key.length == 2 * Long.BYTES;
    }

    /** Decodes a table's key. A scalar is put in Kafka Connect's wrapper, so that it is not read as a binary number. */
    @Nullable
    RawRecord tableKey(byte @Nullable [] key, Table table) {
        if (key == null) {
            return null;
        } else if (!isInWireFormat(key) || table.format().recordKey() == ChangeFormat.RecordKey.BINARY) {
            return JsonRecord.of(key);
        }
        try {
            Object decoded = decode(key, true, !mayBeBinary(key));
            if (decoded instanceof JsonRecord text) {
                String json = new String(text.text(), UTF_8).strip();
                return JsonRecord.of(
                        (json.startsWith("{") ? json : "{\"schema\":null,\"payload\":" + json + "}").getBytes(UTF_8));
            }
            return decoded instanceof TypedRecord record
                    ? record
                    : new TypedRecord().add("schema", null).add("payload", decoded);
        } catch (BadRow notOfTheRegistry) {
            return JsonRecord.of(key);
        }
    }

    private boolean isInWireFormat(byte[] key) {
        return registry != null && key.length >= PREFIX_BYTES && key[0] == 0;
    }

    /** Returns a key as text, without quotes if it is a scalar. A key that only resembles the wire format is kept. */
    byte @Nullable [] key(byte @Nullable [] key) {
        if (key == null || !isInWireFormat(key)) {
            return key;
        }
        try {
            Object decoded = decode(key, false, !mayBeBinary(key));
            if (decoded instanceof JsonRecord json) {
                return unquoted(json.text());
            }
            return decoded == null || JsonValues.isNested(decoded)
                    ? JsonValues.print(decoded)
                    : JsonValues.text(decoded).getBytes(UTF_8);
        } catch (BadRow notOfTheRegistry) {
            return key;
        }
    }

    /** The text of a JSON string; other JSON as it is. */
    private static byte[] unquoted(byte[] json) {
        try (JsonParser parser = JsonValues.UNLIMITED.createParser(json)) {
            String string = parser.nextTextValue();
            return string == null ? json : string.getBytes(UTF_8);
        } catch (IOException notJson) {
            return json;
        }
    }
}
