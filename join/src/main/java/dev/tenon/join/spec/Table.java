package dev.tenon.join.spec;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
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
        @Nullable String sourceTable)
        implements Feed {
    public Table(
            String name,
            Schema schema,
            List<Integer> key,
            OptionalInt time,
            Duration watermark,
            @Nullable Duration idle,
            @Nullable From from) {
        this(name, schema, key, time, watermark, idle, from, null);
    }
}
