package dev.tenon.tools.knative;

import dev.tenon.core.value.Durations;
import dev.tenon.tools.cli.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * How a broker retries, and what the join must allow for it.
 *
 * @param backoff the unit of the waits, which double
 * @param timeout for each attempt
 * @param unordered whether each feed has a Trigger of its own, with many events in flight
 */
record DeliverySpec(int retries, Duration backoff, Duration timeout, boolean unordered) {
    private static final int MOST_RETRIES = 20;
    private static final Duration LONGEST_STEP = Duration.ofMinutes(10);
    private static final Duration LEAST_MEMORY = Duration.ofMinutes(15);
    /** Knative reads one decimal place of a duration's seconds. */
    private static final Duration TENTH = Duration.ofMillis(100);

    DeliverySpec {
        if (retries < 0 || retries > MOST_RETRIES) {
            throw Failure.wrongCall("--retries must be from 0 to " + MOST_RETRIES);
        }
        check("--backoff", backoff);
        check("--timeout", timeout);
    }

    /**
     * Returns the time from an event's first attempt to the end of its last, in whole seconds. It assumes the Kafka
     * broker, which waits longest: 2^1 to 2^retries times the back-off.
     */
    Duration redeliveryWindow() {
        Duration waits = backoff.multipliedBy((2L << retries) - 2);
        Duration all = waits.plus(timeout.multipliedBy(retries + 1L));
        return Duration.ofSeconds(all.plusMillis(999).toSeconds());
    }

    /** Ids are kept for two redelivery windows, since a dispatcher that restarts makes all its attempts again. */
    Duration deduplicate() {
        return Collections.max(List.of(redeliveryWindow().multipliedBy(2), LEAST_MEMORY));
    }

    /** Returns the timeout in whole seconds, rounded down so that the Service gives up no later than the broker. */
    int timeoutSeconds() {
        return (int) Math.max(1, timeout.toSeconds());
    }

    /** Whether one ordered Trigger brings all the events and the marks. Probing its order needs at least one retry. */
    boolean usesMarks() {
        return !unordered && retries > 0;
    }

    /** Returns the options for {@code serve}. With marks, the window is a fallback for Brokers where they fail. */
    List<String> arguments() {
        List<String> arguments = new ArrayList<>(usesMarks() ? List.of("--marks") : List.of());
        arguments.addAll(List.of("--redelivery-window", Durations.format(redeliveryWindow())));
        arguments.addAll(List.of("--deduplicate", Durations.format(deduplicate())));
        return arguments;
    }

    /** Builds the delivery block. Every key is written, since the block replaces all the broker's defaults. */
    YamlMapping fields(int retry, Duration delay, YamlMapping deadLetterSink) {
        return YamlMapping.of("retry", retry)
                .and("backoffPolicy", "exponential")
                .and("backoffDelay", delay.toString())
                .and("timeout", timeout.toString())
                .and("deadLetterSink", deadLetterSink);
    }

    private static void check(String option, Duration step) {
        if (step.isZero() || step.compareTo(LONGEST_STEP) > 0 || step.toNanos() % TENTH.toNanos() != 0) {
            throw Failure.wrongCall(option + " must be from 100ms to 10m, in whole tenths of a second");
        }
    }
}
