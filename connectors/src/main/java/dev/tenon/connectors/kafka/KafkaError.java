package dev.tenon.connectors.kafka;

/** Trouble with Kafka or a schema registry. Its message, meant for the user, gives the cause and the fix. */
public final class KafkaError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean passes;

    KafkaError(String message, boolean passes) {
        super(message, null, false, false);
        this.passes = passes;
    }

    /** Whether the same call may succeed later, with no change to the pipeline. */
    boolean passes() {
        return passes;
    }

    String words() {
        return String.valueOf(getMessage());
    }
}
