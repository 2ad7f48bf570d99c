package dev.tenon.join.spec;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Rows that change, each under its key.
 *
 * @param key the positions of the key's columns
 */
public record Table(
        String name,
        Schema schema,
        List<Integer> key,
        OptionalInt time,
        Duration watermark,
        @Nullable Duration idle,
        @Nullable From from)
        implements Feed {}
