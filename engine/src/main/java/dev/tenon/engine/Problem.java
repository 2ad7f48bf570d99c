package dev.tenon.engine;

import java.util.Locale;

/** A reason why a pipeline is not moving, other than a lack of input. The text says what happened and what to do. */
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
