package dev.tenon.engine.connector;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Lease;
import dev.tenon.state.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Moves the records of some feeds into the engine. It owns no thread, lease or retry loop: a {@link
 * dev.tenon.engine.run.SourceRunner} does. A source that only gives batches can use {@link PollingReader}.
 */
public interface SourceReader {
    /**
     * How the runner treats a reader.
     *
     * @param subject what it reads, for messages
     * @param lease the lease that it must hold while it reads; null if replicas may read at the same time
     * @param startWait for how long the start of the process waits for {@link Context#started}
     * @param stopWait for how long a stop waits for {@link #read} to return
     */
    record Lifecycle(String subject, @Nullable String lease, Duration startWait, Duration stopWait) {}

    /** What the runner offers to a call of {@link #read}. */
    interface Context {
        Engine engine();

        /** The lease that is held, for a reader that names one. */
        Lease lease();

        /** Returns whether the reader should return, because the process is stopping or the lease is lost. */
        boolean isStopping();

        /** Waits, and then answers like {@link #isStopping}. A stop ends the wait. */
        boolean isStoppingAfter(long millis);

        /** Registers an action that runs when the runner stops. It must not block. */
        void onStop(Runnable wake);

        /** Says that the stored offsets have been compared with the source. */
        void started();

        /** Warns, unless the same has been said since {@link #progressed}, or the process is stopping. */
        void warnOnce(String message);

        void progressed();
    }

    Lifecycle lifecycle();

    /** Called first, on the thread that starts the process. A replica that only ticks calls nothing else. */
    default void open(Engine engine) {}

    /** Returns the backlogs of its feeds, once it is open. A feed that has no end offsets has none. */
    default Map<Feed, Backlog> backlogs() {
        return Map.of();
    }

    /** False while there is no use in taking the lease. */
    default boolean isReady(Context context) {
        return true;
    }

    /**
     * Reads for as long as it can. It is called again after a pause if it returns false, loses its lease, or throws a
     * {@link Refusal} or a transient {@link ConnectorError}. Anything else that it throws ends the process.
     *
     * @return true if its feeds have ended
     */
    boolean read(Context context) throws IOException;

    /** Is called when the engine has refused a call. Throwing from here ends the process. */
    default void refused(Refusal refusal, Context context) {
        if (refusal.reason() == Refusal.Reason.STOPPED) {
            throw refusal;
        }
        context.warnOnce("%s waits to read %s: %s"
                .formatted(context.engine().pipeline().name(), lifecycle().subject(), refusal.getMessage()));
    }

    /** Called on its own thread, after the last {@link #read}. */
    default void finish() {}

    /** Ends its connections. It is called from another thread while {@link #read} may still wait on one. */
    default void disconnect() {}

    /** Called last, even if {@link #read} has not returned in time. */
    default void close() {}
}
