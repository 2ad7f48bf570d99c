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
    /**
     * Limits the number of values, since those that take no bytes, such as nulls, could let a small record fill the
     * heap.
     */
    private static final int MAX_VALUES_BEYOND_BYTES = 1 << 20;

    private static final int MAX_VALUES_PER_BYTE = 4;

    private final Schema schema;
    private final @Nullable AvroRow row;
    private final @Nullable TypedRecord connectSchema;
    private final Json json = new Json(RecordLimits.fromEnvironment());
    private final IdentityHashMap<Schema, List<String>> fieldNames = new IdentityHashMap<>();
    private BinaryDecoder in = DecoderFactory.get().binaryDecoder(new byte[0], null);
    private long valuesLeft;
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
        valuesLeft = MAX_VALUES_BEYOND_BYTES + (long) MAX_VALUES_PER_BYTE * data.length;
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

    /**
     * Decodes the next value, which lies inside {@code depth} others.
     *
     * @param isDescribed whether the Connect schema explains this value, so that it stays as it is
     */
    private @Nullable Object value(Schema type, boolean isDescribed, int depth) throws IOException {
        valuesLeft--;
        return switch (type.getType()) {
            case RECORD -> record(type, depth);
            case UNION ->
                value(
                        type.getTypes().get(in.readIndex()),
                        isDescribed && !AvroRow.withoutNull(type).isUnion(),
                        depth);
            case ARRAY ->
                isMapEntry(type.getElementType())
                        ? entries(type.getElementType().getFields().get(1).schema(), inside(depth))
                        : array(type.getElementType(), isDescribed, inside(depth));
            case MAP -> map(type.getValueType(), inside(depth));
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
            values.add(value(field.schema(), isRow, inside(depth)));
        }
        return new TypedRecord(
                fieldNames.computeIfAbsent(
                        type,
                        unused -> type.getFields().stream()
                                .map(Schema.Field::name)
                                .toList()),
                values);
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
            for (long i = 0; i < block; i++) {
                values.add(item(items, isDescribed, depth));
                if (valuesLeft < 0) {
                    throw new IOException("an array is too long");
                }
            }
        }
        return values;
    }

    /**
     * Decodes an array item. A database's JSON is parsed here, whereas in a field it stays text so that a string column
     * can keep it.
     */
    private @Nullable Object item(Schema type, boolean isDescribed, int depth) throws IOException {
        if (type.isUnion()) {
            return item(
                    type.getTypes().get(in.readIndex()),
                    isDescribed && !AvroRow.withoutNull(type).isUnion(),
                    depth);
        }
        return type.getType() == Schema.Type.STRING && !isDescribed
                ? meaning(type).value(string(), json)
                : value(type, isDescribed, depth);
    }

    private TypedRecord entries(Schema values, int depth) throws IOException {
        TypedRecord map = new TypedRecord();
        for (long block = in.readArrayStart(); block > 0; block = in.arrayNext()) {
            for (long i = 0; i < block; i++) {
                map.add(Long.toString(in.readLong()), value(values, false, depth));
            }
        }
        return map;
    }

    private TypedRecord map(Schema values, int depth) throws IOException {
        TypedRecord map = new TypedRecord();
        for (long block = in.readMapStart(); block > 0; block = in.mapNext()) {
            for (long i = 0; i < block; i++) {
                map.add(string(), value(values, false, depth));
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

    /**
     * Reads bytes after checking their length. Avro's own reader would allocate whatever length a corrupt record
     * claims.
     */
    private byte[] read(long length) throws IOException {
        if (length < 0 || length > in.inputStream().available()) {
            throw new EOFException();
        }
        byte[] bytes = new byte[(int) length];
        in.readFixed(bytes);
        return bytes;
    }
}
