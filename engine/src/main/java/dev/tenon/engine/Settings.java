package dev.tenon.engine;

import dev.tenon.join.spec.Limit;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/**
 * What a deployment decides, where the pipeline file does not.
 *
 * @param redeliveryWindow the watermark uses only what had been accepted this much running time ago
 * @param tickPeriod how often ticks come from outside to a process that may sleep between them, or zero. Such a gap
 *     counts as running time; any other time before this process started does not.
 * @param maxStateBytes past this, only what lets the watermark move is admitted
 * @param maxOutboxBytes past this, events are refused until the sink has caught up
 * @param maxKeyRows past this many rows of one key on one side of a join, its further rows are refused
 */
public record Settings(
        Duration redeliveryWindow, Duration tickPeriod, long maxStateBytes, long maxOutboxBytes, long maxKeyRows) {
    public static final Settings DEFAULT = from(Map.of());

    public Settings(Duration redeliveryWindow, Duration tickPeriod, long maxStateBytes, long maxOutboxBytes) {
        this(redeliveryWindow, tickPeriod, maxStateBytes, maxOutboxBytes, Limit.KEY_ROWS.usual());
    }

    /** For a run that first takes all that has come since the last: none of the time between them was time behind. */
    public Settings countingEveryGap() {
        return new Settings(
                redeliveryWindow, ChronoUnit.CENTURIES.getDuration(), maxStateBytes, maxOutboxBytes, maxKeyRows);
    }

    /** The limits that these variables set, and the defaults for all else. */
    public static Settings from(Map<String, String> environment) {
        return new Settings(
                Duration.ZERO,
                Duration.ZERO,
                Limit.STATE_BYTES.in(environment),
                Limit.OUTBOX_BYTES.in(environment),
                Limit.KEY_ROWS.in(environment));
    }
}
