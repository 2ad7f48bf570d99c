package dev.tenon.tools.status;

import dev.tenon.core.value.ByteSizes;
import dev.tenon.core.value.Durations;
import dev.tenon.engine.measure.Report;
import dev.tenon.tools.why.Phrases;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Pattern;

/** Formats numbers, durations and users' text for a status report, in words that the command line and the web UI share. */
public final class StatusFormat {
    private static final long SECOND = 1_000_000;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private StatusFormat() {}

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

    static String size(long rows, long bytes) {
        return Phrases.count(rows, "row") + ", " + ByteSizes.format(bytes);
    }

    /** Escapes the characters that a terminal would act on. */
    public static String printable(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
    }

    static String advice(Report.Advice advice) {
        String kept = "a watermark of %s would have kept %s of rows"
                .formatted(
                        Durations.format(Durations.ofMicros(advice.watermarkMicros())),
                        StatusFormat.percent(advice.kept()));
        if (advice.stateGrowth().isEmpty()) {
            return kept;
        }
        long percent = Math.round(advice.stateGrowth().getAsDouble() * 100);
        return percent == 0
                ? kept + ", for about the same state"
                : "%s, for %s%% %s state"
                        .formatted(kept, Phrases.number(Math.abs(percent)), percent > 0 ? "more" : "less");
    }

    static String matchRate(Report.JoinFigures join) {
        if (join.matchRate().isEmpty()) {
            return "no match yet";
        }
        double rate = join.matchRate().getAsDouble();
        return join.countsUnmatched() || rate <= 1
                ? StatusFormat.percent(rate) + " matched"
                : String.format(Locale.ROOT, "%.2f matches a left row", rate);
    }
}
