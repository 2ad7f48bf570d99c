package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import dev.tenon.engine.decode.BadRow;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Writes Avro records of one schema as plain JSON: a union as its value, and a logical type, Avro's or Debezium's, as
 * the number or time that it stands for. It serves one thread.
 */
final class AvroJson implements Registry.Format {
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamWriteConstraints(
                    StreamWriteConstraints.builder().maxNestingDepth(200).build())
            .build();

    /** Items of no bytes, such as nulls, could otherwise make a small record endless. */
    private static final int MAX_JSON_BYTES = 32 << 20;

    private final Schema schema;
    private final ByteArrayOutputStream text = new ByteArrayOutputStream();
    private BinaryDecoder in = DecoderFactory.get().binaryDecoder(new byte[0], null);

    AvroJson(Schema schema) {
        this.schema = schema;
    }

    /** The text of a JSON string; other JSON as it is. */
    static byte[] unquoted(byte[] json) {
        try (JsonParser parser = JSON.createParser(json)) {
            String string = parser.nextTextValue();
            return string == null ? json : string.getBytes(UTF_8);
        } catch (IOException notJson) {
            return json;
        }
    }

    @Override
    public byte[] toJson(byte[] data, int start) throws BadRow {
        in = DecoderFactory.get().binaryDecoder(data, start, data.length - start, in);
        text.reset();
        try (JsonGenerator out = JSON.createGenerator(text)) {
            write(schema, out);
            if (!in.isEnd()) {
                throw new IOException("bytes are left over");
            }
        } catch (IOException | RuntimeException malformed) {
            throw new BadRow("the value does not fit its Avro schema, %s: %s"
                    .formatted(
                            schema.getFullName(),
                            malformed instanceof EOFException ? "it ends too early" : malformed.getMessage()));
        }
        return text.toByteArray();
    }

    private void write(Schema type, JsonGenerator out) throws IOException {
        switch (type.getType()) {
            case RECORD -> record(type, out);
            case UNION -> write(type.getTypes().get(in.readIndex()), out);
            case ARRAY -> array(type.getElementType(), out);
            case MAP -> map(type.getValueType(), out);
            case ENUM -> out.writeString(type.getEnumSymbols().get(in.readEnum()));
            case STRING -> out.writeString(string());
            case BYTES -> bytes(type, read(in.readLong()), out);
            case FIXED -> bytes(type, read(type.getFixedSize()), out);
            case INT, LONG -> whole(type, in.readLong(), out);
            case FLOAT -> out.writeNumber(in.readFloat());
            case DOUBLE -> out.writeNumber(in.readDouble());
            case BOOLEAN -> out.writeBoolean(in.readBoolean());
            case NULL -> out.writeNull();
        }
    }

    private void record(Schema type, JsonGenerator out) throws IOException {
        if (type.getFullName().equals("io.debezium.data.VariableScaleDecimal")) {
            int scale = in.readInt();
            out.writeNumber(new BigDecimal(new BigInteger(read(in.readLong())), scale));
            return;
        }
        out.writeStartObject();
        for (Schema.Field field : type.getFields()) {
            out.writeFieldName(field.name());
            write(field.schema(), out);
        }
        out.writeEndObject();
    }

    private void array(Schema items, JsonGenerator out) throws IOException {
        out.writeStartArray();
        for (long block = in.readArrayStart(); block > 0; block = in.arrayNext()) {
            for (long i = 0; i < block; i++) {
                write(items, out);
                if (text.size() > MAX_JSON_BYTES) {
                    throw new IOException("an array is too long");
                }
            }
        }
        out.writeEndArray();
    }

    private void map(Schema values, JsonGenerator out) throws IOException {
        out.writeStartObject();
        for (long block = in.readMapStart(); block > 0; block = in.mapNext()) {
            for (long i = 0; i < block; i++) {
                out.writeFieldName(string());
                write(values, out);
            }
        }
        out.writeEndObject();
    }

    private static void bytes(Schema type, byte[] bytes, JsonGenerator out) throws IOException {
        switch (meaning(type)) {
            case "decimal" -> {
                int scale = type.getObjectProp("scale") instanceof Number given ? given.intValue() : 0;
                out.writeNumber(new BigDecimal(new BigInteger(bytes), scale));
            }
            case "uuid" -> {
                ByteBuffer halves = ByteBuffer.wrap(bytes);
                out.writeString(new UUID(halves.getLong(), halves.getLong()).toString());
            }
            default -> out.writeBinary(bytes);
        }
    }

    private static void whole(Schema type, long number, JsonGenerator out) throws IOException {
        Object time = switch (meaning(type)) {
            case "date", "io.debezium.time.Date" -> LocalDate.ofEpochDay(number);
            case "timestamp-millis" -> Instant.ofEpochMilli(number);
            case "timestamp-micros" -> Instant.EPOCH.plus(number, ChronoUnit.MICROS);
            case "timestamp-nanos" -> Instant.EPOCH.plusNanos(number);
            case "local-timestamp-millis", "io.debezium.time.Timestamp" -> local(number, ChronoUnit.MILLIS);
            case "local-timestamp-micros", "io.debezium.time.MicroTimestamp" -> local(number, ChronoUnit.MICROS);
            case "local-timestamp-nanos", "io.debezium.time.NanoTimestamp" -> local(number, ChronoUnit.NANOS);
            case "time-millis", "io.debezium.time.Time" -> timeOfDay(number, ChronoUnit.MILLIS);
            case "time-micros", "io.debezium.time.MicroTime" -> timeOfDay(number, ChronoUnit.MICROS);
            default -> null;
        };
        if (time == null) {
            out.writeNumber(number);
        } else {
            out.writeString(time.toString());
        }
    }

    private static String local(long number, ChronoUnit unit) {
        return Instant.EPOCH.plus(number, unit).toString().replace("Z", "");
    }

    private static String timeOfDay(long number, ChronoUnit unit) {
        return DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(number, unit));
    }

    private static String meaning(Schema type) {
        String logical = type.getProp("logicalType");
        return logical != null ? logical : Objects.requireNonNullElse(type.getProp("connect.name"), "");
    }

    private String string() throws IOException {
        return new String(read(in.readLong()), UTF_8);
    }

    /** Avro's own reader would allocate whatever length a broken record claims. */
    private byte[] read(long length) throws IOException {
        if (length < 0 || length > in.inputStream().available()) {
            throw new EOFException();
        }
        byte[] bytes = new byte[(int) length];
        in.readFixed(bytes);
        return bytes;
    }
}
