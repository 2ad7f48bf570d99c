package dev.tenon.delta.kernel;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.DeltaTables;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.Snapshot;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** Implements {@link DeltaTables} with Delta Kernel. */
public final class KernelTables implements DeltaTables {
    /**
     * These libraries log each snapshot and file, and warn of errors that they also throw, so they are silenced. The
     * loggers are held here, since they would otherwise be collected and lose their level.
     */
    private static final List<Logger> LIBRARIES = Stream.of("io.delta", "org.apache.parquet", "org.apache.hadoop")
            .map(Logger::getLogger)
            .toList();

    public KernelTables() {
        LIBRARIES.forEach(logger -> logger.setLevel(Level.OFF));
    }

    @Override
    public List<SourceReader> readers(Map<Feed, DeltaFrom> feeds, ReaderSetup setup) {
        return new DeltaReader(feeds, setup).withMarks();
    }

    @Override
    public Backlog backlog(String path) {
        return new TableEnd(new TableDirectory(path));
    }

    @Override
    public SinkWriter sink(Target target, boolean isTrial, Consumer<String> warn, Consumer<Throwable> onBroken) {
        return new StagingSink(target, isTrial, warn, onBroken);
    }

    @Override
    public List<String> problems(Feed feed, DeltaFrom from, Status.FeedStatus stored) {
        TableDirectory table = new TableDirectory(from.path());
        return table.attempt("read", () -> {
            Snapshot latest = table.latest();
            List<String> problems = new DeclaredColumns(feed, table).problems(latest.getSchema());
            if (!problems.isEmpty()) {
                return problems;
            }
            Versions versions = new Versions(table, feed, from, false, false);
            Optional<String> split = TableOffset.storedSplit(stored, latest);
            if (split.isEmpty()) {
                versions.start(latest);
            } else if (feed instanceof Source) {
                TableOffset position =
                        TableOffset.of(requireNonNull(stored.offsets().get(split.get())));
                versions.checkCanGoOn(new Split(split.get(), false), position, Checksum.stored(stored), latest);
            }
            return feed instanceof Table keyed ? KeyViolations.of(keyed, table, latest) : List.of();
        });
    }

    @Override
    public List<String> flaws(Table keyed, String path) {
        TableDirectory table = new TableDirectory(path);
        return table.attempt("read", () -> KeyViolations.of(keyed, table, table.latest()));
    }

    @Override
    public void checkColumns(Feed feed, DeltaFrom from) {
        TableDirectory table = new TableDirectory(from.path());
        new Versions(table, feed, from, false, false).checkColumns(table.attempt("read", table::latest));
    }

    @Override
    public List<String> problems(Target target) {
        TableDirectory table = new TableDirectory(target.to().path());
        return table.attempt("write to", new ResultSchema(table, target)::problems);
    }

    @Override
    public Written written(String path, String writer) {
        TableDirectory table = new TableDirectory(path);
        return table.attempt("read", () -> Transactions.of(table, writer));
    }

    @Override
    public boolean hasRows(String path) {
        TableDirectory table = new TableDirectory(path);
        return table.attempt("read", () -> !table.files(table.latest()).isEmpty());
    }

    @Override
    public long read(String path, Consumer<byte[]> rows) {
        TableDirectory table = new TableDirectory(path);
        Snapshot snapshot = table.attempt("read", table::latest);
        CloseableIterator<byte[]> each = table.attempt(
                "read",
                () -> DataFileReader.whole(table, snapshot)
                        .records(table.files(snapshot))
                        .map(TypedRecord::text));
        try {
            // The consumer runs outside attempt(), so that its exceptions are not blamed on the table.
            while (table.attempt("read", each::hasNext)) {
                rows.accept(table.attempt("read", each::next));
            }
        } finally {
            Utils.closeCloseablesSilently(each);
        }
        return snapshot.getVersion();
    }

    @Override
    public long earliestReplayableVersion(String path) {
        TableDirectory table = new TableDirectory(path);
        return table.attempt("read", table::earliestReplayableVersion);
    }

    @Override
    public void clear(String path) {
        TableDirectory table = new TableDirectory(path);
        table.attempt("clear", () -> table.exists() && TableMaintenance.clear(table));
    }

    @Override
    public Compaction compact(String path, long targetBytes) {
        TableDirectory table = new TableDirectory(path, Long.MAX_VALUE);
        return table.attempt("compact", () -> TableMaintenance.compact(table, targetBytes));
    }

    @Override
    public long commitStaged(String path) {
        TableDirectory table = new TableDirectory(path);
        return table.attempt("write to", () -> TableMaintenance.commitStaged(table));
    }
}
