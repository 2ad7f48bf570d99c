package dev.tenon.core.time;

import dev.tenon.core.value.Durations;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * Tumbling, hopping or cumulating windows. No two of them have the same end.
 *
 * <p>A slice is the time between two neighbouring bounds of windows. All its rows are in the same windows, so an
 * aggregate takes each row once, and merges slices when a window ends.
 */
public final class FixedWindows {
    /** A window for each microsecond, which stands for exact times. */
    public static final FixedWindows EXACT = tumbling(1);

    private final boolean cumulates;
    private final long sizeMicros;
    private final long stepMicros;
    private final long offsetMicros;
    private final ZoneId zone;
    private final Boundaries starts;
    private final Boundaries ends;

    private FixedWindows(boolean cumulates, long sizeMicros, long stepMicros, long offsetMicros, ZoneId zone) {
        this.cumulates = cumulates;
        this.sizeMicros = sizeMicros;
        this.stepMicros = stepMicros;
        this.offsetMicros = Math.floorMod(offsetMicros, cumulates ? sizeMicros : stepMicros);
        this.zone = zone.normalized();
        this.starts = Boundaries.of(cumulates ? sizeMicros : stepMicros, this.offsetMicros, zone);
        this.ends = cumulates ? Boundaries.of(stepMicros, this.offsetMicros, zone) : starts.plus(sizeMicros);
    }

    /** Returns windows that follow each other from the epoch. */
    public static FixedWindows tumbling(long sizeMicros) {
        return hopping(sizeMicros, sizeMicros, 0, ZoneOffset.UTC);
    }

    /** Returns windows of which one starts at every slide. They tumble if the slide is the size. */
    public static FixedWindows hopping(long sizeMicros, long slideMicros, long offsetMicros, ZoneId zone) {
        return new FixedWindows(false, sizeMicros, slideMicros, offsetMicros, zone);
    }

    /** Returns windows that share a start and grow by steps. The size must be a multiple of the step. */
    public static FixedWindows cumulating(long sizeMicros, long stepMicros, long offsetMicros, ZoneId zone) {
        return new FixedWindows(true, sizeMicros, stepMicros, offsetMicros, zone);
    }

    /** Returns the first window that ends after a time. It holds that time, unless no window does. */
    public Window after(long time) {
        long index = ends.indexOf(time) + 1;
        return cumulates
                ? new Window(starts.floor(time), Math.min(ends.at(index), starts.higher(time)))
                : new Window(starts.at(index), ends.at(index));
    }

    /** Returns the start of the slice that holds a time. */
    public long sliceOf(long time) {
        return Math.max(starts.floor(time), ends.floor(time));
    }

    /** Whether windows start where they would with no zone and no offset. */
    public boolean startAtTheEpoch() {
        return starts.shiftMicros() == 0 && starts.floor(0) == 0;
    }

    public boolean isExact() {
        return sizeMicros == 1 && stepMicros == 1;
    }

    public boolean cumulates() {
        return cumulates;
    }

    /** Whether a row can be in more than one window. */
    public boolean overlap() {
        return sizeMicros > stepMicros;
    }

    /** How many windows a row can be in, apart from clock changes. */
    public long windowsOfARow() {
        return (sizeMicros + stepMicros - 1) / stepMicros;
    }

    /** A length that no window exceeds. */
    public long longestMicros() {
        return sizeMicros + starts.shiftMicros();
    }

    /** A length that every window reaches. */
    public long shortestMicros() {
        return Math.max(1, (cumulates ? stepMicros : sizeMicros) - Math.max(starts.shiftMicros(), ends.shiftMicros()));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FixedWindows windows && toString().equals(windows.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Describes the windows in full, as in "hopping windows of 1h, every 5m". This text is stored. */
    @Override
    public String toString() {
        String kind = cumulates ? "cumulating windows of up to %s, in steps of %s" : "hopping windows of %s, every %s";
        return (cumulates || sizeMicros != stepMicros
                        ? kind.formatted(span(sizeMicros), span(stepMicros))
                        : "tumbling windows of " + span(sizeMicros))
                + (offsetMicros == 0 ? "" : ", offset by " + span(offsetMicros))
                + (zone.equals(ZoneOffset.UTC) ? "" : ", in " + zone.getId());
    }

    private static String span(long micros) {
        return Durations.format(Durations.ofMicros(micros));
    }
}
