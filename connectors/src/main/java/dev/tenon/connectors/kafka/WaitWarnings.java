package dev.tenon.connectors.kafka;

import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Warns the user once for each outage that keeps a reader waiting. It is not thread-safe. */
final class WaitWarnings {
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final long RETRY_MICROS = 500_000;

    private final String pipeline;
    private final Consumer<String> warnings;
    private long wellNanos = System.nanoTime();
    private boolean told;

    WaitWarnings(String pipeline, Consumer<String> warnings) {
        this.pipeline = pipeline;
        this.warnings = warnings;
    }

    void warn(String message) {
        warnings.accept(pipeline + ": " + message);
    }

    void allIsWell() {
        wellNanos = System.nanoTime();
        told = false;
    }

    /** Pauses before the next attempt, or throws the error if it is not transient. */
    void waitOut(KafkaError trouble) {
        if (!trouble.mayPass()) {
            throw trouble;
        }
        waitsFor(trouble);
        Clock.SYSTEM.sleep(RETRY_MICROS);
    }

    void waitsFor(RuntimeException trouble) {
        boolean needsSomeone = trouble instanceof Refusal refusal && refusal.reason() == Refusal.Reason.PAUSED;
        if (!told && (needsSomeone || System.nanoTime() - wellNanos >= QUIET_NANOS)) {
            told = true;
            warnings.accept(pipeline + " waits to read from Kafka: " + trouble.getMessage());
        }
    }
}
