package dev.tenon.core.time;

/** A span of event time, with its end left out. */
public record Window(long start, long end) {
    /** The window's last microsecond, which SQL calls {@code window_time}. */
    public long time() {
        return end - 1;
    }
}
