package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.JsonRecord;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.engine.decode.TypedRecord;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Kafka record's key, taken apart. */
sealed interface RecordKey {
    /** Debezium adds this to a key when it routes several tables to one topic. It holds the table's own topic. */
    String PHYSICAL_TABLE = "__dbz__physicalTableIdentifier";

    Pattern STRUCT_FIELD = Pattern.compile(",(?=[\\p{L}_][\\p{L}\\p{N}_$]*=)");

    /** A JSON object, with its schema or without, or a struct as Kafka Connect's StringConverter prints it. */
    record Fields(TopLevelFields members, @Nullable RawRecord schema) implements RecordKey {
        /** The database table, from a topic's name such as {@code prefix.public.customers}. */
        @Nullable
        String table() {
            String[] parts =
                    Objects.requireNonNullElse(members.text(PHYSICAL_TABLE), "").split("\\.", -1);
            return parts.length < 3 ? null : parts[parts.length - 2] + "." + parts[parts.length - 1];
        }
    }

    /** A key that is a single value, read both as text and as a binary number or UUID where its bytes allow. */
    record Single(@Nullable String text, @Nullable String binary) implements RecordKey {}

    /** Parses a key, or returns null if it is empty or JSON's null. */
    static @Nullable RecordKey of(RawRecord record, Json json) throws BadRow {
        if (record instanceof TypedRecord) {
            return ofObject(new TopLevelFields(record, json));
        }
        byte[] key = record.text();
        String text = text(key);
        if (key.length == 0 || "null".equals(text)) {
            return null;
        } else if (text == null) {
            return ofBinary(key);
        }
        try {
            if (text.startsWith("Struct{") && text.endsWith("}")) {
                return new Fields(new TopLevelFields(struct(text), json), null);
            } else if (text.stripLeading().startsWith("{")) {
                return ofObject(object(text, json));
            } else if (text.startsWith("\"")) {
                return new Single(object("{\"key\":" + text + "}", json).text("key"), binary(key));
            }
        } catch (BadRow notJson) {
            return new Single(text, binary(key));
        }
        return new Single(text, binary(key));
    }

    static Single ofBinary(byte[] key) {
        return new Single(null, binary(key));
    }

    private static @Nullable RecordKey ofObject(TopLevelFields members) throws BadRow {
        String single = members.text("payload");
        if (single != null && members.has("schema") && members.names().size() == 2) {
            return new Single(single, null);
        } else if (!members.isWrapper()) {
            return new Fields(members, null);
        }
        TopLevelFields payload = members.fields("payload");
        return payload == null ? null : new Fields(payload, members.object("schema"));
    }

    private static TopLevelFields object(String text, Json json) throws BadRow {
        return new TopLevelFields(JsonRecord.of(text.getBytes(UTF_8)), json);
    }

    /** Parses {@code Struct{id=5,name=Ada}}. Nothing is escaped, so a comma ends a value only before {@code name=}. */
    private static TypedRecord struct(String text) {
        TypedRecord fields = new TypedRecord();
        for (String field : STRUCT_FIELD.split(text.substring("Struct{".length(), text.length() - 1), -1)) {
            int sign = field.indexOf('=');
            String value = field.substring(sign + 1);
            if (sign > 0) {
                fields.add(field.substring(0, sign), value.matches("0|-?[1-9]\\d{0,18}") ? number(value) : value);
            }
        }
        return fields;
    }

    private static Object number(String digits) {
        BigInteger number = new BigInteger(digits);
        return number.bitLength() < Long.SIZE ? Long.valueOf(number.longValue()) : new TypedRecord.Numeral(digits);
    }

    /** Returns the bytes as text, or null unless they are UTF-8 with no control character but tabs and line breaks. */
    private static @Nullable String text(byte[] key) {
        for (byte each : key) {
            if (each >= 0 && each < ' ' && each != '\t' && each != '\n' && each != '\r') {
                return null;
            }
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString();
        } catch (CharacterCodingException notText) {
            return null;
        }
    }

    private static @Nullable String binary(byte[] key) {
        return switch (key.length) {
            case Short.BYTES, Integer.BYTES, Long.BYTES -> new BigInteger(key).toString();
            case 2 * Long.BYTES -> {
                ByteBuffer halves = ByteBuffer.wrap(key);
                yield new UUID(halves.getLong(), halves.getLong()).toString();
            }
            default -> null;
        };
    }
}
