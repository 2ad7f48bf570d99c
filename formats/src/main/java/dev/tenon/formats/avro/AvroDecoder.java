package dev.tenon.formats.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.StreamWriteConstraints;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.LogicalType;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.engine.decode.TypedRecord;
import java.io.EOFException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Decodes Avro's binary encoding of one schema to the values of a {@link TypedRecord}. A union becomes its value, and a
 * logical type, Avro's or Debezium's, becomes the number or time that it stands for. Not thread-safe.
 */
public final class AvroDecoder {
    private static final StreamWriteConstraints DEPTH =
            StreamWriteConstraints.builder().maxNestingDepth(200).build();
    /** Limits a record by its size as JSON, since items that take no bytes, such as nulls, could make it endless. */
    private static final int MAX_JSON_BYTES = 32 << 20;

    private final Schema schema;
    private final @Nullable AvroRow row;
    private final @Nullable TypedRecord connectSchema;
    private final Json json = new Json(RecordLimits.fromEnvironment());
    private final IdentityHashMap<Schema, List<String>> fieldNames = new IdentityHashMap<>();
    private BinaryDecoder in = DecoderFactory.get().binaryDecoder(new byte[0], null);

    /** At least how long the values decoded so far would be as JSON. */
    private long jsonBytes;
    /** The row that the Connect schema describes, or null if the current record is decoded without its schema. */
    private @Nullable AvroRow described;

    public AvroDecoder(Schema schema) {
        this.schema = schema;
        this.row = AvroRow.in(schema);
        this.connectSchema = row == null ? null : row.connectSchema();
    }

    /**
     * Decodes the value that runs from {@code start} to the end of the data.
     *
     * @param withSchema whether a record comes as Kafka Connect's schema and payload, for Debezium's rules to read
     */
    public @Nullable Object decode(byte[] data, int start, boolean withSchema) throws BadRow {
        in = DecoderFactory.get().binaryDecoder(data, start, data.length - start, in);
        described = withSchema ? row : null;
        jsonBytes = 0;
        try {
            Object value = value(schema, false, 0);
            if (!in.isEnd()) {
                throw new IOException("bytes are left over");
            }
            return described == null
                    ? value
                    : new TypedRecord().add("schema", connectSchema).add("payload", value);
        } catch (IOException | RuntimeException malformed) {
            throw new BadRow("the value does not fit its Avro schema, %s: %s"
                    .formatted(
                            schema.getFullName(),
                            malformed instanceof EOFException ? "it ends too early" : malformed.getMessage()));
        }
    }

    /** Decodes the next value, inside {@code depth} others. One that the Connect schema describes stays as it is. */
    private @Nullable Object value(Schema type, boolean isDescribed, int depth) throws IOException {
        jsonBytes += type.isUnion() ? 0 : type.getType() == Schema.Type.NULL ? "null,".length() : "0,".length();
        return switch (type.getType()) {
            case RECORD -> record(type, depth);
            case UNION -> value(type.getTypes().get(in.readIndex()), isDescribed && isNullable(type), depth);
            case ARRAY ->
                isMapEntry(type.getElementType())
                        ? map(type.getElementType().getFields().get(1).schema(), true, inside(depth))
                        : array(type.getElementType(), isDescribed, inside(depth));
            case MAP -> map(type.getValueType(), false, inside(depth));
            case ENUM -> type.getEnumSymbols().get(in.readEnum());
            case STRING -> isDescribed ? string() : meaning(type).text(string());
            case BYTES -> bytes(type, read(in.readLong()));
            case FIXED -> bytes(type, read(type.getFixedSize()));
            case INT, LONG -> (isDescribed ? LogicalType.NONE : meaning(type)).value(in.readLong());
            case FLOAT -> Float.valueOf(in.readFloat());
            case DOUBLE -> Double.valueOf(in.readDouble());
            case BOOLEAN -> Boolean.valueOf(in.readBoolean());
            case NULL -> null;
        };
    }

    /** Whether a union is only one type or null. */
    private static boolean isNullable(Schema union) {
        return !AvroRow.withoutNull(union).isUnion();
    }

    private static int inside(int depth) throws IOException {
        DEPTH.validateNestingDepth(depth + 1);
        return depth + 1;
    }

    private Object record(Schema type, int depth) throws IOException {
        if (LogicalType.named(type.getFullName()).kind() == LogicalType.Kind.VARIABLE_DECIMAL) {
            int scale = in.readInt();
            return new BigDecimal(new BigInteger(read(in.readLong())), scale);
        }
        boolean isRow = described != null
                && depth == described.depth()
                && type.getFullName().equals(described.schema().getFullName());
        List<@Nullable Object> values = new ArrayList<>(type.getFields().size());
        for (Schema.Field field : type.getFields()) {
            jsonBytes += field.name().length() + "\"\":".length();
            values.add(value(field.schema(), isRow, inside(depth)));
        }
        return new TypedRecord(fieldNames.computeIfAbsent(type, AvroDecoder::namesOf), values);
    }

    private static List<String> namesOf(Schema record) {
        return record.getFields().stream().map(Schema.Field::name).toList();
    }

    /** Kafka Connect writes a map whose keys are not strings, such as a sparse vector's, as an array of these. */
    static boolean isMapEntry(Schema type) {
        return type.getType() == Schema.Type.RECORD
                && type.getFields().size() == 2
                && (type.getFullName().equals("io.confluent.connect.avro.MapEntry")
                        || "MapEntry".equals(type.getProp("connect.internal.type")))
                && Set.of(Schema.Type.INT, Schema.Type.LONG)
                        .contains(type.getFields().get(0).schema().getType());
    }

    private List<@Nullable Object> array(Schema items, boolean isDescribed, int depth) throws IOException {
        List<@Nullable Object> values = new ArrayList<>();
        for (long block = in.readArrayStart(); block > 0; block = in.arrayNext()) {
            for (long left = block; left > 0; ) {
                int unread = in.inputStream().available();
                long before = jsonBytes;
                Object item = item(items, isDescribed, depth);
                // Items that take no bytes are all equal, so they share one value and little memory.
                long copies = in.inputStream().available() == unread ? left : 1;
                jsonBytes += (copies - 1) * (jsonBytes - before);
                if (jsonBytes > MAX_JSON_BYTES) {
                    throw new IOException("an array is too long");
                }
                for (; copies > 0; copies--, left--) {
                    values.add(item);
                }
            }
        }
        return values;
    }

    /** Decodes an array item. A database's JSON is parsed here, but stays text in a field, for string columns. */
    private @Nullable Object item(Schema type, boolean isDescribed, int depth) throws IOException {
        if (type.isUnion()) {
            return item(type.getTypes().get(in.readIndex()), isDescribed && isNullable(type), depth);
        }
        return type.getType() == Schema.Type.STRING && !isDescribed
                ? meaning(type).value(string(), json)
                : value(type, isDescribed, depth);
    }

    /** Decodes a map, or an array of entries with numbers for keys, which is encoded in the same way. */
    private TypedRecord map(Schema values, boolean hasNumberKeys, int depth) throws IOException {
        TypedRecord map = new TypedRecord();
        for (long block = in.readMapStart(); block > 0; block = in.mapNext()) {
            for (long i = 0; i < block; i++) {
                map.add(hasNumberKeys ? Long.toString(in.readLong()) : string(), value(values, false, depth));
            }
        }
        return map;
    }

    private static Object bytes(Schema type, byte[] bytes) {
        LogicalType.Kind kind = meaning(type).kind();
        if (kind == LogicalType.Kind.DECIMAL) {
            return new BigDecimal(
                    new BigInteger(bytes), type.getObjectProp("scale") instanceof Number given ? given.intValue() : 0);
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return kind == LogicalType.Kind.UUID ? new UUID(buffer.getLong(), buffer.getLong()).toString() : buffer;
    }

    private static LogicalType meaning(Schema type) {
        String logical = type.getProp("logicalType");
        return LogicalType.named(
                logical != null ? logical : Objects.requireNonNullElse(type.getProp("connect.name"), ""));
    }

    private String string() throws IOException {
        return new String(read(in.readLong()), UTF_8);
    }

    /** Reads bytes after checking their length, since Avro would allocate whatever a corrupt record claims. */
    private byte[] read(long length) throws IOException {
        if (length < 0 || length > in.inputStream().available()) {
            throw new EOFException();
        }
        byte[] bytes = new byte[(int) length];
        in.readFixed(bytes);
        return bytes;
    }
}
