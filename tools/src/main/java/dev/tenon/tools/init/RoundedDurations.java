package dev.tenon.tools.init;

import dev.tenon.core.value.Durations;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Rounds measured spans of time to ones that a person would write. */
final class RoundedDurations {
    private static final List<Duration> ROUND = Stream.of(
                    "1s", "2s", "5s", "10s", "30s", "1m", "2m", "5m", "10m", "15m", "30m", "1h", "2h", "3h", "6h",
                    "12h", "1d", "2d", "3d", "7d", "14d", "30d")
            .map(text -> Durations.parse(text).orElseThrow())
            .toList();

    private RoundedDurations() {}

    /** Rounds a span up by at least a quarter, since other data will go a little further. Zero stays zero. */
    static Duration withMargin(long micros) {
        if (micros == 0) {
            return Duration.ZERO;
        }
        Duration needed = Durations.ofMicros(micros + micros / 4);
        return ROUND.stream()
                .filter(span -> span.compareTo(needed) >= 0)
                .findFirst()
                .orElseGet(() -> Duration.ofDays(Math.min(needed.toDays() + 1, Durations.LONGEST.toDays())));
    }

    /** Formats a measured span for a comment, without needless digits. */
    static String measured(long micros) {
        long unit = Math.abs(micros) >= 10_000_000 ? 1_000_000 : Math.abs(micros) >= 1_000 ? 1_000 : 1;
        return Durations.format(
                Durations.ofMicros(Long.signum(micros) * ((Math.abs(micros) + unit - 1) / unit * unit)));
    }
}
