package dev.tenon.delta.kernel;

import dev.tenon.delta.DeltaError;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Status;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tracks a table's newest version. While nothing is committed, a check costs only two file probes. */
public final class TableEnd implements Backlog {
    /** The snapshot is reloaded this often anyway, since the probes can miss a change made while it was loading. */
    private static final long RELOAD_NANOS = TimeUnit.SECONDS.toNanos(5);

    final TableDirectory table;
    private @Nullable Snapshot known;
    private Optional<FileTime> committedAt = Optional.empty();
    private long loadedNanos;

    public TableEnd(String path) {
        this.table = new TableDirectory(path);
    }

    synchronized Snapshot latest() {
        if (known == null
                || table.has(known.getVersion() + 1)
                || !timeOf(known).equals(committedAt)
                || System.nanoTime() - loadedNanos > RELOAD_NANOS) {
            known = table.attempt("read", table::latest);
            committedAt = timeOf(known);
            loadedNanos = System.nanoTime();
        }
        return known;
    }

    /** Returns the time of a version's commit file, which changes when the table is replaced. */
    private Optional<FileTime> timeOf(Snapshot version) {
        try {
            return Optional.of(Files.getLastModifiedTime(table.commitFile(version.getVersion())));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /**
     * Returns the offsets that release missed lookups. It is empty if the table ends before its stored offset, since it
     * is then about to be loaded again.
     */
    Optional<Map<String, Long>> endsForMark(Status.FeedStatus stored) {
        return endOffsets()
                .filter(ends -> ends.entrySet().stream()
                        .allMatch(end -> end.getValue() >= stored.offsets().getOrDefault(end.getKey(), 0L)));
    }

    @Override
    public Optional<Map<String, Long>> endOffsets() {
        try {
            Snapshot end = latest();
            return Optional.of(Map.of(
                    TableOffset.splitOf(end).name(),
                    TableOffset.before(end.getVersion() + 1).offset()));
        } catch (DeltaError reportedByTheReader) {
            return Optional.empty();
        }
    }
}
