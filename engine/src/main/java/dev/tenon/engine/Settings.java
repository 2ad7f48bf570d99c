package dev.tenon.engine;

import java.time.Duration;

/**
 * What a deployment decides, where the pipeline file does not.
 *
 * @param redeliveryWindow the watermark uses only what had been accepted this much running time ago
 * @param tickPeriod how often ticks come from outside to a process that may sleep between them, or zero. Such a gap
 *     counts as running time; any other time before this process started does not.
 * @param maxStateBytes past this, only what lets the watermark move is admitted
 * @param maxOutboxBytes past this, events are refused until the sink has caught up
 */
public record Settings(Duration redeliveryWindow, Duration tickPeriod, long maxStateBytes, long maxOutboxBytes) {
    public static final Settings DEFAULT = new Settings(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE, 64L << 20);
}
