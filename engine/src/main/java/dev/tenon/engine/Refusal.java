package dev.tenon.engine;

/** The engine cannot take this work now. Its message, meant for the user, gives the cause and the fix. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Why. All but {@link #STOPPED} pass by themselves, and the same call can then be made again. */
    public enum Reason {
        STATE_UNREACHABLE,
        STATE_FULL,
        SINK_BEHIND,
        BUSY,
        STOPPED
    }

    private final Reason reason;

    public Refusal(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
