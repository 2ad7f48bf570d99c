package dev.tenon.tools.status;

import dev.tenon.core.value.Durations;
import dev.tenon.tools.cli.Sizes;
import dev.tenon.tools.why.Phrases;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Pattern;

/** Formats numbers, durations and users' text for a status report. */
public final class StatusFormat {
    private static final long SECOND = 1_000_000;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private StatusFormat() {}

    static String count(long number) {
        return Phrases.number(number);
    }

    /** Formats a count with its noun, as in "1 row" and "2 rows". */
    static String count(long number, String noun) {
        return Phrases.count(number, noun);
    }

    /** Formats a share as a percentage. It rounds down so that 100% means all, and a tiny share keeps one digit. */
    static String percent(double share) {
        BigDecimal exact = BigDecimal.valueOf(share).movePointRight(2);
        BigDecimal shown = share < 0.001 ? exact.round(new MathContext(1)) : exact.setScale(1, RoundingMode.DOWN);
        return shown.stripTrailingZeros().toPlainString() + "%";
    }

    /** Formats a duration in its two largest units. */
    static String span(long micros) {
        long unit = micros >= 86_400 * SECOND
                ? 3600 * SECOND
                : micros >= 3600 * SECOND ? 60 * SECOND : micros >= SECOND ? SECOND : 1000;
        return Durations.format(Durations.ofMicros(micros / unit * unit));
    }

    public static String time(long micros) {
        return Phrases.time(micros);
    }

    static String size(long rows, long bytes) {
        return count(rows, "row") + ", " + Sizes.format(bytes);
    }

    /** Escapes the characters that a terminal would act on. */
    public static String printable(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
    }
}
