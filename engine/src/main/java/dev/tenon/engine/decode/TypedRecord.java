package dev.tenon.engine.decode;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of a format that has types, such as Avro or Parquet, or a struct or map inside one. Each value is null, or
 * one of these, and {@link ColumnReader#read} says what it gives in a column of each type:
 *
 * <ul>
 *   <li>a {@code String}, a {@code Boolean}, or bytes as a {@code ByteBuffer};
 *   <li>a {@code Long}, {@code Float}, {@code Double}, {@code BigDecimal} or {@link Numeral};
 *   <li>an {@code Instant}, {@code LocalDateTime} or {@code LocalDate};
 *   <li>a {@code TypedRecord}, a {@code List} of values, or {@link EmbeddedJson}.
 * </ul>
 *
 * @param names the records of one schema can share them
 */
public record TypedRecord(List<String> names, List<@Nullable Object> values) implements RawRecord {
    private static final int VALUE_BYTES = 24;

    /** A number of JSON as it was written, since 1.50 and 1e3 would otherwise change in a string or json column. */
    public record Numeral(String text) {}

    /** One valid JSON value that a format holds as text. It is parsed when a column reads it. */
    public record EmbeddedJson(String text) {}

    /** Creates an empty record, to {@link #add} fields to. */
    public TypedRecord() {
        this(new ArrayList<>(), new ArrayList<>());
    }

    public TypedRecord add(String name, @Nullable Object value) {
        names.add(name);
        values.add(value);
        return this;
    }

    public TypedRecord addIfGiven(String name, @Nullable Object value) {
        return value == null ? this : add(name, value);
    }

    /** The value of the last field with exactly this name; null if there is none. */
    public @Nullable Object get(String name) {
        int position = names.lastIndexOf(name);
        return position < 0 ? null : values.get(position);
    }

    @Override
    public TypedRecord outline(Json json) {
        return this;
    }

    @Override
    public byte[] text() {
        return JsonValues.print(this);
    }

    @Override
    public long size() {
        return sizeOf(values);
    }

    private static long sizeOf(List<?> values) {
        long size = 0;
        for (Object value : values) {
            size += VALUE_BYTES;
            if (value instanceof String text) {
                size += text.length();
            } else if (value instanceof EmbeddedJson json) {
                size += json.text().length();
            } else if (value instanceof ByteBuffer bytes) {
                size += bytes.remaining();
            } else if (value instanceof TypedRecord record) {
                size += record.size();
            } else if (value instanceof List<?> items) {
                size += sizeOf(items);
            }
        }
        return size;
    }
}
