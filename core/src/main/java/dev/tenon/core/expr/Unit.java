package dev.tenon.core.expr;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A unit of time, as SQL names it. All days are in UTC, and so are 24 hours long. */
public enum Unit {
    YEAR(12, 0),
    QUARTER(3, 0),
    MONTH(1, 0),
    WEEK(0, 604_800_000_000L),
    DAY(0, 86_400_000_000L),
    HOUR(0, 3_600_000_000L),
    MINUTE(0, 60_000_000),
    SECOND(0, 1_000_000),
    MILLISECOND(0, 1000),
    MICROSECOND(0, 1);

    private final long months;
    private final long micros;

    Unit(long months, long micros) {
        this.months = months;
        this.micros = micros;
    }

    /** Reads a name in any case, singular or plural. */
    public static Optional<Unit> named(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        for (Unit unit : values()) {
            if (upper.equals(unit.name()) || upper.equals(unit.name() + "S")) {
                return Optional.of(unit);
            }
        }
        return Optional.empty();
    }

    /** The longest unit, up to a day, of which this length is a whole number. */
    public static Unit largestIn(long micros) {
        for (Unit unit : List.of(DAY, HOUR, MINUTE, SECOND, MILLISECOND)) {
            if (micros % unit.micros == 0) {
                return unit;
            }
        }
        return MICROSECOND;
    }

    /** The shorter of the two, but none shorter than a second. */
    public Unit finer(Unit other) {
        Unit shorter = compareTo(other) > 0 ? this : other;
        return shorter.compareTo(SECOND) > 0 ? SECOND : shorter;
    }

    /** Returns the length in months, or zero for a unit of fixed length. */
    public long months() {
        return months;
    }

    /** Returns the length in microseconds, or zero for a unit that is counted in months. */
    public long micros() {
        return micros;
    }
}
