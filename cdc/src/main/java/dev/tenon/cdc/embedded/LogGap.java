package dev.tenon.cdc.embedded;

/** The log cannot be read on from the stored place. The message says why. */
final class LogGap extends RuntimeException {
    private static final long serialVersionUID = 1;

    LogGap(String cause) {
        super(cause, null, false, false);
    }
}
