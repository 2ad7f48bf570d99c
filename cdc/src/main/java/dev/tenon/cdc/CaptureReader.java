package dev.tenon.cdc;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.engine.measure.Stalls;
import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Reads one database's snapshots and log, and decides which of its failures are worth a retry. */
final class CaptureReader implements SourceReader {
    /** After this many Debezium failures in a row, with no progress though the database answers, retrying stops. */
    private static final int MAX_FAILURES = 6;

    private final Capture capture;
    private final ReaderSetup setup;
    private final String trial;
    private Runnable onProgress = () -> {};
    private volatile String trialRemoval = "";
    private boolean hasConnected;
    private boolean hasRead;
    private final List<String> logFailures = new ArrayList<>();
    private int failures;

    CaptureReader(Capture capture, ReaderSetup setup) {
        this.capture = capture;
        this.setup = setup;
        this.trial = setup.isTrial() ? UUID.randomUUID().toString().substring(0, 6) : "";
    }

    @Override
    public Lifecycle lifecycle() {
        return new Lifecycle(capture.place(), capture.name(), Duration.ZERO, Duration.ofSeconds(20));
    }

    @Override
    public void open(Engine engine) {
        LibraryLogging.forwardTo(setup.warn(), capture.secrets());
    }

    /** The database is left alone until a pipeline that has stopped goes on. */
    @Override
    public boolean isReady(Context context) {
        return context.engine().status().stopped() == null;
    }

    @Override
    public boolean read(Context context) {
        Engine engine = context.engine();
        onProgress = context::progressed;
        try {
            CaptureCommitter commits = new CaptureCommitter(capture, context);
            try (DatabaseLog log = DatabaseLog.open(capture, trial, new RequiredColumns(engine.pipeline()))) {
                hasConnected = true;
                noteFailing(engine, false);
                trialRemoval = setup.isTrial() ? log.removal(commits.progress()) : "";
                new LeaseEpoch(engine, log, commits, this).read(List.copyOf(logFailures));
            }
        } catch (CaptureCommitter.EpochEnded stopping) {
            // The runner knows whether the process is stopping or the lease is lost.
        } catch (CaptureCommitter.Paused paused) {
            forgetFailures();
            context.warnOnce(String.valueOf(paused.getMessage()));
        } catch (DebeziumTask.Failure failure) {
            String message =
                    "%s cannot read %s: %s".formatted(capture.pipeline(), capture.address(), failure.getMessage());
            if (++failures >= MAX_FAILURES) {
                throw DatabaseError.lasting(message);
            } else if (!failure.isInSnapshot) {
                logFailures.add(String.valueOf(failure.getMessage()));
            }
            noteFailing(engine, true);
            throw DatabaseError.passing(message);
        } catch (DatabaseError error) {
            if (!error.mayPass() || !(hasConnected || setup.waitsAtStart())) {
                throw DatabaseError.lasting(String.valueOf(error.getMessage()));
            }
            forgetFailures();
            noteFailing(engine, true);
            throw error;
        }
        return false;
    }

    /** Warns and keeps waiting, even for a stopped pipeline, since {@code tenon resume} can restart it. */
    @Override
    public void refused(Refusal refusal, Context context) {
        context.warnOnce(
                "%s waits to read %s: %s".formatted(capture.pipeline(), capture.address(), refusal.getMessage()));
    }

    /** Records in the state whether the reader is failing, so that every replica's status shows it. */
    private void noteFailing(Engine engine, boolean isFailing) {
        try {
            Status status = engine.status();
            List<Input> changed = capture.feeds().stream()
                    .filter(feed -> Stalls.hasReaderFailed(status.feed(feed).facts()) != isFailing)
                    .map(feed -> Stalls.readerFailed(feed, isFailing ? Clock.SYSTEM.nowMicros() : 0))
                    .toList();
            if (!changed.isEmpty()) {
                engine.ingest(changed).join();
            }
        } catch (Refusal refusal) {
            // The status already shows the refusal, and the next attempt records this failure.
        }
    }

    /** Whether a problem may pause the pipeline. A trial never pauses, since its state ends with the process. */
    boolean mayPause() {
        return hasRead && !setup.isTrial();
    }

    void loaded() {
        hasRead = true;
    }

    void advanced() {
        hasRead = true;
        onProgress.run();
        forgetFailures();
    }

    private void forgetFailures() {
        failures = 0;
        logFailures.clear();
    }

    @Override
    public void finish() {
        if (!trialRemoval.isEmpty()) {
            try (DatabaseLog log = DatabaseLog.open(capture, trial, RequiredColumns.DECLARED)) {
                log.remove(new CaptureCheckpoint(Map.of()));
                trialRemoval = "";
            } catch (DatabaseError error) {
                setup.warn().accept(String.valueOf(error.getMessage()));
            }
        }
    }

    @Override
    public void close() {
        if (!trialRemoval.isEmpty()) {
            setup.warn()
                    .accept("could not tidy up in %s; there, run:\n  %s".formatted(capture.address(), trialRemoval));
        }
    }
}
