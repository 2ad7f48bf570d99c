package dev.tenon.engine.decode;

import dev.tenon.core.value.Timestamps;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's {@code infinity} and {@code -infinity}. Debezium takes the JDBC driver's stand-ins for them through its
 * ordinary conversions, where some overflow, and its snapshots give other dates than its log does.
 */
@SuppressWarnings("ImmutableEnumChecker") // Its sets and lists are immutable.
public enum Infinity {
    POSITIVE(
            "infinity",
            Set.of(-2_147_472_692L, -622_191_234L, -622_191_233L, 169_560_311L, (long) Integer.MAX_VALUE),
            Set.of(9_223_372_036_825_200_000L, 9_223_372_036_825_200L, Long.MAX_VALUE),
            Set.of(-29_575_808_000L, Long.MAX_VALUE),
            List.of("+infinity", "+294247-01-10", "+292278994-08-1", "-5877611-06-21", "+999999999-12-31")),
    NEGATIVE(
            "-infinity",
            Set.of(-2_147_472_691L, -625_821_272L, -625_821_271L, -170_999_002L, (long) Integer.MIN_VALUE),
            Set.of(-9_223_372_036_832_400_000L, -9_223_372_036_832_400L, Long.MIN_VALUE),
            Set.of(22_375_808_000L, Long.MIN_VALUE),
            List.of("-290308-12-2", "+292269055-12-0", "-292275055-05-1", "-5877611-06-22", "-999999999-01-01"));

    private final String word;

    private final Set<Long> days;
    private final Set<Long> millisOrMicros;
    private final Set<Long> nanos;

    private final List<String> prefixes;

    Infinity(String word, Set<Long> days, Set<Long> millisOrMicros, Set<Long> nanos, List<String> prefixes) {
        this.word = word;
        this.days = days;
        this.millisOrMicros = millisOrMicros;
        this.nanos = nanos;
        this.prefixes = prefixes;
    }

    /** As PostgreSQL prints it. */
    public String word() {
        return word;
    }

    /** The bound of Tenon's timestamps on this side. */
    public long micros() {
        return this == POSITIVE ? Timestamps.MAX_MICROS : Timestamps.MIN_MICROS;
    }

    /** The bound of Tenon's dates on this side. */
    public long day() {
        return this == POSITIVE ? Timestamps.MAX_DAY : Timestamps.MIN_DAY;
    }

    /** Returns the infinity that a count of this unit since the epoch stands for, if any. */
    public static @Nullable Infinity of(long count, ChronoUnit unit) {
        return POSITIVE.counts(unit).contains(count)
                ? POSITIVE
                : NEGATIVE.counts(unit).contains(count) ? NEGATIVE : null;
    }

    /** Returns the infinity that the text of a date or timestamp stands for, if any. */
    public static @Nullable Infinity of(String text) {
        if (text.isEmpty() || Character.isDigit(text.charAt(0))) {
            return null;
        }
        return POSITIVE.isSpelt(text) ? POSITIVE : NEGATIVE.isSpelt(text) ? NEGATIVE : null;
    }

    private Set<Long> counts(ChronoUnit unit) {
        return unit == ChronoUnit.DAYS ? days : unit == ChronoUnit.NANOS ? nanos : millisOrMicros;
    }

    private boolean isSpelt(String text) {
        return text.equalsIgnoreCase(word) || prefixes.stream().anyMatch(text::startsWith);
    }
}
