package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.join.spec.ChangeFormat;
import dev.tenon.join.spec.Limit;
import dev.tenon.join.spec.Table;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Turns keys and values in the schema registry's wire format, a zero byte and a schema's id, into JSON. */
final class Payloads {
    private static final int PREFIX_BYTES = 5;

    private final long maxBytes = Limit.EVENT_BYTES.in(System.getenv());
    private final @Nullable Registry registry;

    Payloads(@Nullable SchemaRegistry address) {
        this.registry = address == null ? null : new Registry(address);
    }

    /** Any other value is returned as it is. */
    byte @Nullable [] value(byte @Nullable [] value) throws BadRow {
        return value(value, true);
    }

    private byte @Nullable [] value(byte @Nullable [] value, boolean waits) throws BadRow {
        Registry.Format format = formatOf(value, waits);
        return value == null || format == null ? value : format.toJson(value, PREFIX_BYTES);
    }

    /** The same, but Avro comes as Kafka Connect's JSON with its schema, so that a table reads the two alike. */
    byte @Nullable [] tableValue(byte @Nullable [] value) throws BadRow {
        return tableValue(value, true);
    }

    private byte @Nullable [] tableValue(byte @Nullable [] value, boolean waits) throws BadRow {
        Registry.Format format = formatOf(value, waits);
        return value == null || format == null ? value : format.toJsonWithSchema(value, PREFIX_BYTES);
    }

    private Registry.@Nullable Format formatOf(byte @Nullable [] value, boolean waits) throws BadRow {
        if (value != null && value.length > maxBytes) {
            throw new BadRow("the record is longer than %s bytes; raise %s if that is meant"
                    .formatted(maxBytes, Limit.EVENT_BYTES.variable()));
        }
        if (value == null || value.length < PREFIX_BYTES || value[0] != 0) {
            return null;
        }
        if (registry == null) {
            throw new BadRow("the value starts with a zero byte, so it is not JSON;"
                    + " if it is Avro or JSON Schema, add schema-registry: URL");
        }
        return registry.format(ByteBuffer.wrap(value).getInt(1), waits);
    }

    /** Such a key often starts with a zero byte, so a schema that it seems to name is not waited for. */
    private static boolean mayBeBinary(byte[] key) {
        return key.length == Long.BYTES || key.length == 2 * Long.BYTES;
    }

    /** A key that is one value comes in Kafka Connect's wrapper, so that its text cannot be taken for a binary number. */
    byte @Nullable [] tableKey(byte @Nullable [] key, Table table) {
        if (registry == null
                || key == null
                || key.length < PREFIX_BYTES
                || key[0] != 0
                || table.format().recordKey() == ChangeFormat.RecordKey.BINARY) {
            return key;
        }
        try {
            String json = new String(requireNonNull(tableValue(key, !mayBeBinary(key))), UTF_8).strip();
            return (json.startsWith("{") ? json : "{\"schema\":null,\"payload\":" + json + "}").getBytes(UTF_8);
        } catch (BadRow notOfTheRegistry) {
            return key;
        }
    }

    /** A key that is one value is that value's text. One that only looks like the wire format stays as it is. */
    byte @Nullable [] key(byte @Nullable [] key) {
        if (registry == null || key == null || key.length < PREFIX_BYTES || key[0] != 0) {
            return key;
        }
        try {
            return AvroJson.unquoted(requireNonNull(value(key, !mayBeBinary(key))));
        } catch (BadRow notOfTheRegistry) {
            return key;
        }
    }
}
