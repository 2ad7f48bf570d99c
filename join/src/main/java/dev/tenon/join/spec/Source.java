package dev.tenon.join.spec;

import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A stream of rows.
 *
 * @param maxAhead how far a row's time may be ahead of the wall clock
 */
public record Source(
        String name,
        Schema schema,
        OptionalInt time,
        @Nullable Duration watermark,
        @Nullable Duration idle,
        Duration maxAhead,
        @Nullable From from)
        implements Feed {}
