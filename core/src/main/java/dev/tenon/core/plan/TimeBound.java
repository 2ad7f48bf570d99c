package dev.tenon.core.plan;

/** Rows can match when right - left lies in [low, high]. The planner moves a strict bound in by one microsecond. */
public record TimeBound(long lowMicros, long highMicros) {
    /** The earliest time that a partner of this row can have. */
    public long firstPartner(Side side, long timeMicros) {
        return side == Side.LEFT ? timeMicros + lowMicros : timeMicros - highMicros;
    }

    /** The latest time that a partner of this row can have. */
    public long lastPartner(Side side, long timeMicros) {
        return side == Side.LEFT ? timeMicros + highMicros : timeMicros - lowMicros;
    }
}
