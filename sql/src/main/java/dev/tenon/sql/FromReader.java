package dev.tenon.sql;

import dev.tenon.join.spec.From;
import java.time.Duration;

/** Reads the settings of one kind of {@code from}. It is registered in {@link Kinds}. */
interface FromReader {
    From from(Value settings);

    /** The watermark of a table that is fed this way and names none. */
    default Duration tableWatermark() {
        return Duration.ZERO;
    }
}
