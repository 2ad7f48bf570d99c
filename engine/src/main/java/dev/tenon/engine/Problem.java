package dev.tenon.engine;

import java.util.Locale;

/**
 * A reason why a pipeline is not moving, other than that its input has not come.
 *
 * @param text what has happened, and what to do
 */
public record Problem(Cause cause, String text) {
    /** The causes, from the most to the least severe. */
    public enum Cause {
        STOPPED,
        REFUSING,
        SINK,
        TICKS,
        FEED;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
