package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.cdc.Databases;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.run.HeldLease;
import dev.tenon.engine.run.Pump;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Waits for a capture's lease, reads the log while it holds it, and starts again after passing trouble. */
final class CapturePump implements Pump {
    private static final long STANDBY_MILLIS = 500;
    private static final long RETRY_MILLIS = 1000;
    private static final long CLOSE_MILLIS = 20_000;
    /** So many failures of Debezium in a row, with no progress and a database that answers, will not pass. */
    private static final int MAX_BREAKS = 3;

    private final Capture capture;
    private final Databases.Mode mode;
    private final Consumer<String> warn;
    private final String trial;
    private final CountDownLatch closing = new CountDownLatch(1);
    private @Nullable Thread thread;
    private volatile String trialRemoval = "";
    private boolean hasConnected;
    private int breaks;
    private String lastWarning = "";

    CapturePump(Capture capture, Databases.Mode mode, Consumer<String> warn) {
        this.capture = capture;
        this.mode = mode;
        this.warn = warn;
        this.trial = mode.isTrial() ? UUID.randomUUID().toString().substring(0, 6) : "";
    }

    static List<String> secrets(Capture capture) {
        List<String> secrets = new ArrayList<>(List.of(capture.address().password()));
        Stream.concat(capture.options().entrySet().stream(), capture.address().parameters().entrySet().stream())
                .filter(setting -> setting.getKey().toLowerCase(Locale.ROOT).contains("password"))
                .forEach(setting -> secrets.add(setting.getValue()));
        return secrets;
    }

    @Override
    public void start(Engine engine, Consumer<Throwable> onFailure) {
        Logs.forwardTo(warn, secrets(capture));
        thread = daemon(() -> {
            try {
                while (!isClosedAfter(attempt(engine))) {
                    // Each attempt says how long to wait before the next.
                }
            } catch (RuntimeException | Error failure) {
                onFailure.accept(failure);
            } finally {
                endTrial();
            }
        });
        thread.start();
    }

    /** Gives the pause before the next, in milliseconds. */
    private long attempt(Engine engine) {
        try {
            Lease lease = engine.lease(capture.name());
            if (!lease.hold(HeldLease.LENGTH)) {
                return STANDBY_MILLIS;
            }
            readUnder(lease, engine);
        } catch (Lease.Lost lost) {
            warnOnce("%s stands by: %s reading %s".formatted(capture.pipeline(), lost.getMessage(), capture.address()));
        } catch (Refusal refusal) {
            warnOnce("%s waits to read %s: %s".formatted(capture.pipeline(), capture.address(), refusal.getMessage()));
        } catch (Term.Broken broken) {
            if (++breaks >= MAX_BREAKS) {
                throw DatabaseError.lasting(String.valueOf(broken.getMessage()));
            }
            warnOnce(broken.getMessage() + "\n  trying again");
        } catch (DatabaseError error) {
            if (!error.mayPass() || !(hasConnected || mode.waitsAtStart())) {
                throw error;
            }
            breaks = 0;
            warnOnce(error.getMessage() + "\n  trying again");
        }
        return RETRY_MILLIS;
    }

    private void readUnder(Lease lease, Engine engine) {
        HeldLease held = new HeldLease(lease);
        Term term = new Term(capture, engine, lease, warn, () -> held.isLost() || closing.getCount() == 0);
        try (held;
                Log log = Log.open(capture, trial)) {
            hasConnected = true;
            trialRemoval = mode.isTrial() ? log.removal() : "";
            term.read(log, mode.isTrial());
            if (held.isLost()) {
                throw new Lease.Lost();
            }
        } finally {
            if (term.hasAdvanced()) {
                breaks = 0;
                lastWarning = "";
            }
        }
    }

    private void endTrial() {
        if (!trialRemoval.isEmpty()) {
            try (Log log = Log.open(capture, trial)) {
                log.remove();
                trialRemoval = "";
            } catch (DatabaseError error) {
                warn.accept(String.valueOf(error.getMessage()));
            }
        }
    }

    private void warnOnce(String message) {
        if (!message.equals(lastWarning) && closing.getCount() > 0) {
            lastWarning = message;
            warn.accept(message);
        }
    }

    private boolean isClosedAfter(long millis) {
        try {
            return closing.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return true;
        }
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "tenon-cdc");
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public void close() {
        boolean isFirst = closing.getCount() > 0;
        closing.countDown();
        if (thread == null || !isFirst) {
            return;
        }
        try {
            thread.join(CLOSE_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (!trialRemoval.isEmpty()) {
            warn.accept("could not tidy up in %s; there, run:\n  %s".formatted(capture.address(), trialRemoval));
        }
    }
}
