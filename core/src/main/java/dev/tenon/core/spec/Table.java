package dev.tenon.core.spec;

import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that change, each under its key.
 *
 * @param key the positions of the key's columns
 * @param sourceTable the database table whose change events it takes, with {@code *} for any text
 */
public record Table(
        String name,
        Schema schema,
        List<Integer> key,
        OptionalInt time,
        Duration watermark,
        @Nullable Duration idle,
        @Nullable From from,
        @Nullable String sourceTable,
        ChangeFormat format)
        implements Feed {
    public Table(
            String name,
            Schema schema,
            List<Integer> key,
            OptionalInt time,
            Duration watermark,
            @Nullable Duration idle,
            @Nullable From from) {
        this(name, schema, key, time, watermark, idle, from, null, ChangeFormat.DETECTED);
    }

    /** The same table with only the columns at these positions, which include its key and its time. */
    public Table narrowedTo(List<Integer> kept) {
        return new Table(
                name,
                schema.withColumns(kept.stream().map(schema.columns()::get).toList()),
                key.stream().map(kept::indexOf).toList(),
                time.stream().map(kept::indexOf).findFirst(),
                watermark,
                idle,
                from,
                sourceTable,
                format);
    }

    public String keyNames() {
        return key.stream()
                .map(position -> schema.columns().get(position).name())
                .collect(Collectors.joining(", "));
    }

    /** The time in a row's {@code time} column, if the table names one and it is not NULL. */
    public OptionalLong ownTime(@Nullable Object[] values) {
        if (time.isEmpty() || !(values[time.getAsInt()] instanceof Long value)) {
            return OptionalLong.empty();
        }
        boolean isDate = schema.columns().get(time.getAsInt()).type() == Type.DATE;
        return OptionalLong.of(isDate ? value * Timestamps.MICROS_PER_DAY : value);
    }

    /**
     * What the name of a database table must match for its changes to be taken; null if any may. A flattened event may
     * give fewer parts of the name than {@code source-table} does.
     */
    public @Nullable Pattern sourceTablePattern() {
        if (sourceTable == null) {
            return null;
        }
        StringBuilder regex = new StringBuilder("(?:.*\\.)?" + regexOf(sourceTable, ".*"));
        for (int dot = sourceTable.indexOf('.'); dot >= 0; dot = sourceTable.indexOf('.', dot + 1)) {
            regex.append('|').append(regexOf(sourceTable.substring(dot + 1), "[^.]*"));
        }
        return Pattern.compile(regex.toString(), Pattern.CASE_INSENSITIVE);
    }

    private static String regexOf(String name, String wildcard) {
        return Stream.of(name.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(wildcard));
    }
}
