package dev.tenon.tools.compare;

import dev.tenon.core.time.Times;
import dev.tenon.core.value.Timestamps;
import dev.tenon.tools.cli.Failure;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Event times from one, inclusive, to another, exclusive. */
public record TimeSpan(long fromMicros, long toMicros) {
    public static final TimeSpan ALL = new TimeSpan(Times.BEGINNING, Times.END);

    public static TimeSpan parse(@Nullable String from, @Nullable String to) {
        TimeSpan span = new TimeSpan(
                from == null ? Times.BEGINNING : time("--from", from), to == null ? Times.END : time("--to", to));
        if (span.fromMicros >= span.toMicros) {
            throw Failure.wrongCall("--from %s is not before --to %s: the span includes its start, and not its end"
                    .formatted(from, to));
        }
        return span;
    }

    public static long time(String option, String text) {
        Long micros =
                Timestamps.parse(text.matches("\\d{4}-\\d\\d-\\d\\d") ? text + "T00:00:00Z" : text, ZoneOffset.UTC);
        if (micros == null) {
            throw Failure.wrongCall(
                    "%s %s is not a time: write one such as 2025-03-01T10:00:00Z".formatted(option, text));
        }
        return micros;
    }

    public boolean contains(long micros) {
        return micros >= fromMicros && micros < toMicros;
    }
}
