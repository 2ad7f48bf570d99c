package dev.tenon.core.value;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Spans of time as people write them: {@code 500ms}, {@code 1h30m}, {@code 30 minutes}. */
public final class Durations {
    /** About a century: a few such spans can be added to any time without overflow. */
    public static final Duration LONGEST = Duration.ofDays(36_525);

    private static final Pattern PART = Pattern.compile("\\s*(\\d{1,18}(?:\\.\\d{1,9})?)\\s*(\\p{L}+)\\s*");

    private record Unit(long micros, String symbol, String word, List<String> otherNames) {
        boolean isCalled(String name) {
            return name.equals(symbol) || name.equals(word) || name.equals(word + "s") || otherNames.contains(name);
        }
    }

    private static final Unit WEEK = new Unit(604_800_000_000L, "w", "week", List.of());

    /** The units that are printed, largest first. */
    private static final List<Unit> UNITS = List.of(
            new Unit(86_400_000_000L, "d", "day", List.of()),
            new Unit(3_600_000_000L, "h", "hour", List.of("hr", "hrs")),
            new Unit(60_000_000L, "m", "minute", List.of("min", "mins")),
            new Unit(1_000_000L, "s", "second", List.of("sec", "secs")),
            new Unit(1_000L, "ms", "millisecond", List.of("millis")),
            new Unit(1L, "us", "microsecond", List.of("micros", "µs", "μs")));

    private Durations() {}

    /** Empty unless the text is a whole number of microseconds from zero to {@link #LONGEST}; only 0 needs no unit. */
    public static Optional<Duration> parse(String text) {
        String lower = text.strip().toLowerCase(Locale.ROOT);
        if (lower.equals("0")) {
            return Optional.of(Duration.ZERO);
        }
        Matcher part = PART.matcher(lower);
        BigDecimal total = BigDecimal.ZERO;
        int at = 0;
        do {
            Optional<Unit> unit = part.region(at, lower.length()).lookingAt() ? unit(part.group(2)) : Optional.empty();
            if (unit.isEmpty()) {
                return Optional.empty();
            }
            total = total.add(new BigDecimal(part.group(1))
                    .multiply(BigDecimal.valueOf(unit.get().micros())));
            at = part.end();
        } while (at < lower.length());
        if (total.stripTrailingZeros().scale() > 0 || total.compareTo(BigDecimal.valueOf(micros(LONGEST))) > 0) {
            return Optional.empty();
        }
        return Optional.of(ofMicros(total.longValueExact()));
    }

    /** The short spelling, such as {@code 1h30m}. */
    public static String format(Duration duration) {
        return print(duration, "", (count, unit) -> count + unit.symbol());
    }

    /** The spelling for a sentence, such as {@code 1 hour 30 minutes}. */
    public static String spell(Duration duration) {
        return print(duration, " ", (count, unit) -> count + " " + unit.word() + (count == 1 ? "" : "s"));
    }

    public static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    public static Duration ofMicros(long micros) {
        return Duration.of(micros, ChronoUnit.MICROS);
    }

    private static Optional<Unit> unit(String name) {
        return Stream.concat(UNITS.stream(), Stream.of(WEEK))
                .filter(unit -> unit.isCalled(name))
                .findFirst();
    }

    private static String print(Duration duration, String separator, BiFunction<Long, Unit, String> part) {
        StringJoiner parts = new StringJoiner(separator, duration.isNegative() ? "-" : "", "");
        parts.setEmptyValue(part.apply(0L, unit("s").orElseThrow()));
        long left = micros(duration.abs());
        for (Unit unit : UNITS) {
            if (left >= unit.micros()) {
                parts.add(part.apply(left / unit.micros(), unit));
                left %= unit.micros();
            }
        }
        return parts.toString();
    }
}
