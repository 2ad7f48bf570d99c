package dev.tenon.state;

/** The engine cannot take this work now. Its message, meant for the user, gives the cause and the fix. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Why. All but {@link #STOPPED} pass by themselves, and the same call can then be made again. */
    public enum Reason {
        STATE_UNREACHABLE,
        STATE_FULL,
        SINK_BEHIND,
        BUSY,
        /** By an expectation, until someone resumes it. */
        PAUSED,
        STOPPED
    }

    private final Reason reason;
    private final boolean overLimit;

    public Refusal(Reason reason, String message) {
        this(reason, message, false);
    }

    private Refusal(Reason reason, String message, boolean overLimit) {
        super(message, null, false, false);
        this.reason = reason;
        this.overLimit = overLimit;
    }

    /** State is full by a limit of Tenon's own, where only the watermark can make room. */
    public static Refusal overLimit(String message) {
        return new Refusal(Reason.STATE_FULL, message, true);
    }

    public boolean isOverLimit() {
        return overLimit;
    }

    public Reason reason() {
        return reason;
    }
}
