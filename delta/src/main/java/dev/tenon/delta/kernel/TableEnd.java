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

/** Where a table ends. While nothing is committed, a look costs two probes for a file. */
final class TableEnd implements Backlog {
    /** The probes can miss a change that is made while the table is loaded. */
    private static final long RELOAD_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final TableDirectory table;
    private @Nullable Snapshot known;
    private Optional<FileTime> committedAt = Optional.empty();
    private long loadedNanos;

    TableEnd(TableDirectory table) {
        this.table = table;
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

    /** It changes when the table is replaced. */
    private Optional<FileTime> timeOf(Snapshot version) {
        try {
            return Optional.of(Files.getLastModifiedTime(table.commitFile(version.getVersion())));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** For lookups that have missed. A table that ends before its offset is about to be loaded again. */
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
