package dev.tenon.core.time;

import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Time arithmetic, and two sentinel times that are far enough from overflow for a bound to be added to them. */
public final class Times {
    /** Before every time: no watermark yet, or a version that has been valid for ever. */
    public static final long BEGINNING = Long.MIN_VALUE / 2;

    /** After every time: the watermark once all input has ended. */
    public static final long END = Long.MAX_VALUE / 2;

    private Times() {}

    public static long micros(@Nullable Duration duration) {
        return duration == null ? 0 : Math.min(TimeUnit.MICROSECONDS.convert(duration), END / 8);
    }

    public static long windowStart(long time, long sizeMicros) {
        return time - Math.floorMod(time, sizeMicros);
    }

    /** Returns the time, or empty for {@link #BEGINNING}. */
    public static OptionalLong known(long time) {
        return time == BEGINNING ? OptionalLong.empty() : OptionalLong.of(time);
    }
}
