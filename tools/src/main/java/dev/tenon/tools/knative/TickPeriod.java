package dev.tenon.tools.knative;

import dev.tenon.tools.cli.Failure;
import java.time.Duration;

/** The time between pings. Cron spaces them evenly only if it divides a minute, an hour or a day. */
record TickPeriod(Duration length) {
    private static final long MINUTE = 60;
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;

    TickPeriod {
        long seconds = length.toSeconds();
        long unit = seconds < MINUTE ? 1 : seconds < HOUR ? MINUTE : HOUR;
        long cycle = seconds < MINUTE ? MINUTE : seconds < HOUR ? HOUR : DAY;
        if (seconds == 0 || length.toNanosPart() != 0 || seconds % unit != 0 || cycle % seconds != 0) {
            throw Failure.wrongCall(
                    "--tick-period must be seconds that divide a minute, minutes that divide an hour, or hours that divide a day: 10s, 2m or 1h");
        }
    }

    /** Returns the cron schedule as PingSource reads it, where an optional sixth field, for seconds, comes first. */
    String schedule() {
        long seconds = length.toSeconds();
        if (seconds < MINUTE) {
            return "*/" + seconds + " * * * * *";
        } else if (seconds < HOUR) {
            return "*/" + seconds / MINUTE + " * * * *";
        }
        return seconds < DAY ? "0 */" + seconds / HOUR + " * * *" : "0 0 * * *";
    }
}
