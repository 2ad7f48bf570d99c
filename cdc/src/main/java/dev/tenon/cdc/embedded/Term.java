package dev.tenon.cdc.embedded;

import com.fasterxml.jackson.databind.node.MissingNode;
import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.run.Patience;
import io.debezium.DebeziumException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The reading of a log under one lease: from the checks of the database until it fails, or is told to end. */
final class Term implements Patience.Listener {
    private static final long BEAT_MICROS = 500_000;
    private static final long NAP_MICROS = 50_000;
    private static final int BEATS_PER_LAG = 4;
    private static final int BEATS_PER_CHECK = 8;
    private static final int STOP_TRIES = 200;

    /** Debezium gave up, for a reason that the checks did not find. */
    static final class Broken extends RuntimeException {
        private static final long serialVersionUID = 1;

        Broken(String message) {
            super(message, null, false, false);
        }
    }

    private final Capture capture;
    private final Lease lease;
    private final Patience patience;
    private final Consumer<String> warn;
    private final BooleanSupplier isOver;
    private volatile boolean ended;
    private @Nullable Batches batches;

    Term(Capture capture, Engine engine, Lease lease, Consumer<String> warn, BooleanSupplier isOver) {
        this.capture = capture;
        this.lease = lease;
        this.patience = new Patience(engine, Clock.SYSTEM, Duration.ofDays(365), this);
        this.warn = warn;
        this.isOver = isOver;
    }

    /** Whether it has stored a place. */
    boolean hasAdvanced() {
        return batches != null && batches.hasAdvanced();
    }

    /** Returns when it is over. */
    void read(Log log, boolean isTrial) {
        Progress progress = new Progress(lease.notes());
        List<String> problems = Progress.problems(capture, progress::notes, log);
        if (!problems.isEmpty()) {
            throw DatabaseError.lasting("%s cannot read %s:\n%s"
                    .formatted(
                            capture.pipeline(),
                            capture.address(),
                            String.join("\n", problems).indent(2).stripTrailing()));
        }
        if (progress.attempts() == 0) {
            log.traceOfState().ifPresent(this::failAsLost);
        }
        // Only the holder may end another reader's connection, or drop the slot.
        commit(List.of(), Map.of());
        log.prepare(progress.attempts() > 0, !progress.hasSnapshot());
        Translator translator = new Translator(capture, progress.attempts() + 1, progress.timeMicros());
        if (progress.hasSnapshot()) {
            commit(translator.snapshotIsComplete(), Map.of());
        } else {
            commit(List.of(), progress.nextAttempt(capture, log.removal()));
            commit(translator.snapshotBegins(), Map.of());
        }
        List<String> history = new CopyOnWriteArrayList<>(progress.history());
        batches = new Batches(translator, progress.hasSnapshot(), history, this::commit);
        Connector connector;
        try {
            connector = new Connector(capture, log.settings(), progress, history, batches);
        } catch (DebeziumException wrongOption) {
            throw explained(wrongOption);
        }
        connector.start();
        try {
            follow(connector, log);
        } finally {
            ended = true;
            stop(connector, isTrial && isOver.getAsBoolean() ? log::remove : () -> {});
        }
    }

    /** An attempt is noted before its slot is made, so a slot with no note has outlived its state. */
    private void failAsLost(String trace) {
        throw DatabaseError.lasting(
                "the state of %s is lost: %s has %s, but Redis knows nothing of it, so reading on would repeat or miss results\n  check that this is the right Redis, and that no other pipeline of this name reads the database\n  or, to start afresh: tenon drop PIPELINE_FILE --redis URL --yes"
                        .formatted(capture.pipeline(), capture.address(), trace));
    }

    private void follow(Connector connector, Log log) {
        long beats = 0;
        long nextBeat = 0;
        while (!isOver.getAsBoolean()) {
            Throwable failure = connector.failure();
            if (failure != null) {
                throw explained(failure);
            }
            if (Clock.SYSTEM.nowMicros() >= nextBeat) {
                log.beat();
                nextBeat = Clock.SYSTEM.nowMicros() + BEAT_MICROS;
                if (beats % BEATS_PER_CHECK == 0 && hasAdvanced()) {
                    // Debezium does not notice a table that leaves the publication. The next start gives the fix.
                    log.gap(MissingNode::getInstance).ifPresent(cause -> {
                        throw DatabaseError.passing(capture.address() + ": " + cause);
                    });
                }
                if (beats++ % BEATS_PER_LAG == 0 || !hasAdvanced()) {
                    log.slotLagBytes().ifPresent(this::report);
                }
            }
            Clock.SYSTEM.sleep(NAP_MICROS);
        }
    }

    private void report(long lagBytes) {
        try {
            lease.reportSlotLag(capture.feeds(), lagBytes);
        } catch (Refusal refusal) {
            // The next measurement takes its place, and the commits report the refusal.
        }
    }

    /** A connector that is making its slot waits for every open transaction; to remove the slot ends that. */
    private static void stop(Connector connector, Runnable hurry) {
        for (int tries = 1; tries <= STOP_TRIES && !connector.tryToStop(); tries++) {
            if (tries == STOP_TRIES / 5) {
                hurry.run();
            }
            Clock.SYSTEM.sleep(NAP_MICROS);
        }
    }

    private void commit(List<Input> inputs, Map<String, String> notes) {
        beforeRetry();
        patience.call(() -> lease.ingest(inputs, notes)).join();
    }

    private RuntimeException explained(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; depth < 20 && cause.getCause() != null && !(cause instanceof SQLException); depth++) {
            cause = cause.getCause();
        }
        if (cause instanceof Lease.Lost || cause instanceof Refusal) {
            return (RuntimeException) cause;
        }
        String words = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        return new Broken("%s cannot read %s: %s"
                .formatted(capture.pipeline(), capture.address(), Logs.masked(words, CapturePump.secrets(capture))));
    }

    @Override
    public void beforeRetry() {
        if (ended || isOver.getAsBoolean()) {
            throw new Refusal(Refusal.Reason.STOPPED, "the reading of " + capture.address() + " has ended");
        }
    }

    @Override
    public void stalled(Refusal refusal) {
        warn.accept("%s waits to read %s: %s".formatted(capture.pipeline(), capture.address(), refusal.getMessage()));
    }
}
