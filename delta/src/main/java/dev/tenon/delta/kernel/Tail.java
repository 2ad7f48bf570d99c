package dev.tenon.delta.kernel;

import dev.tenon.delta.DeltaError;
import dev.tenon.engine.Backlog;
import io.delta.kernel.Snapshot;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Where a table ends. While nothing is committed, a look costs one probe for a file. */
final class Tail implements Backlog {
    /** The probe does not see that the table was replaced, or that its log was cleaned. */
    private static final long RELOAD_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final Folder table;
    private @Nullable Snapshot known;
    private long loadedNanos;

    Tail(Folder table) {
        this.table = table;
    }

    synchronized Snapshot latest() {
        if (known == null || table.has(known.getVersion() + 1) || System.nanoTime() - loadedNanos > RELOAD_NANOS) {
            known = table.attempt("read", table::latest);
            loadedNanos = System.nanoTime();
        }
        return known;
    }

    @Override
    public Optional<Map<String, Long>> endOffsets() {
        try {
            Snapshot end = latest();
            return Optional.of(Map.of(
                    Position.laneOf(end).name(),
                    Position.before(end.getVersion() + 1).offset()));
        } catch (DeltaError reportedByTheReader) {
            return Optional.empty();
        }
    }
}
