package dev.tenon.delta.kernel;

import static java.util.Objects.requireNonNull;

import dev.tenon.delta.DeltaError;
import dev.tenon.engine.Lane;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Times;
import io.delta.kernel.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens a table's versions for one feed, and says why where it cannot. */
final class Versions {
    private static final String AFRESH =
            "run tenon drop PIPELINE --redis URL --yes, and begin with the snapshot or a later starting-version";

    private final Folder table;
    private final Feed feed;
    private final From.Delta from;
    private final boolean isInWatermark;
    private final RowDecoder decoder;
    private final Lot.@Nullable Reading streamRows;
    private @Nullable Snapshot schema;
    private long lastCommitMicros = Times.BEGINNING;

    Versions(Folder table, Feed feed, From.Delta from, boolean isInWatermark) {
        this.table = table;
        this.feed = feed;
        this.from = from;
        this.isInWatermark = isInWatermark;
        decoder = new RowDecoder(feed.schema());
        SourceDecoder rows = feed instanceof Source source ? new SourceDecoder(source) : null;
        streamRows = rows == null ? null : (origin, json) -> rows.decode(origin, json, FeedDecoder.NO_ATTRIBUTES);
    }

    /** Where a first run begins. A table needs all its rows, so it always begins with a snapshot. */
    Position start(Snapshot latest) throws IOException {
        long end = latest.getVersion();
        if (from.startingVersion().isEmpty() && from.startingMicros().isEmpty()) {
            return new Position(end, true, 0);
        }
        long version = from.startingVersion().isPresent()
                ? from.startingVersion().getAsLong()
                : firstFrom(from.startingMicros().getAsLong(), end);
        if (version > end + 1) {
            throw new DeltaError(
                    "%s: starting-version is %d, but the newest version of %s is %d; choose one that exists"
                            .formatted(feed.name(), version, table.path(), end));
        }
        Position start =
                feed instanceof Table ? new Position(Math.min(version, end), true, 0) : Position.before(version);
        if (start.version() <= end) {
            // Found now, since the start stands once it is committed.
            contents(start, latest);
        }
        return start;
    }

    private long firstFrom(long micros, long end) throws IOException {
        long version = end;
        for (; version >= 0; version--) {
            Optional<Commit> commit = table.commit(version);
            if (commit.isEmpty()) {
                throw gone(version, "the log no longer reaches back to starting-timestamp");
            } else if (commit.get().timeMicros() < micros) {
                break;
            }
        }
        return version + 1;
    }

    /** Has later commits dated no earlier than this, whatever their writers' clocks said. */
    void notBefore(long micros) {
        lastCommitMicros = Math.max(lastCommitMicros, micros);
    }

    /** The whole of the version that a position is in. */
    Lot open(Lane lane, Position position, Snapshot latest) throws IOException {
        Commit commit = contents(position, latest);
        Snapshot columns = requireNonNull(schema);
        Rows rows = Rows.of(table, columns, feed.schema().columns());
        Lot.Numbering numbering = new Lot.Numbering(lane, position);
        if (feed instanceof Table keyed) {
            notBefore(commit.timeMicros());
            RowChanges changes = new RowChanges(keyed, decoder, position, lastCommitMicros);
            return new Lot(changes.read(rows, commit, numbering), row -> Times.BEGINNING);
        }
        if (!commit.removed().isEmpty() && !from.skipsChanges()) {
            throw new DeltaError(("%s: version %d of %s%s updates or deletes rows, which a stream cannot take back\n"
                            + "  to pass over such commits, add skip-change-commits: true; to follow them, declare %1$s under tables")
                    .formatted(
                            feed.name(),
                            position.version(),
                            table.path(),
                            commit.operation().isEmpty() ? "" : " (" + commit.operation() + ")"));
        }
        List<DataFile> files = commit.removed().isEmpty() ? Folder.inOrder(commit.added()) : List.of();
        if (!isInWatermark) {
            return new Lot(numbering.of(rows.json(files), requireNonNull(streamRows)), row -> Times.BEGINNING);
        }
        TimeOrder order = new TimeOrder(table, columns, (Source) feed, files);
        return new Lot(numbering.of(rows.json(order.files()), requireNonNull(streamRows)), order::earliestFrom);
    }

    /** A snapshot is given as one commit that adds all its files. */
    private Commit contents(Position position, Snapshot latest) throws IOException {
        long version = position.version();
        Commit commit = table.commit(version).orElseThrow(() -> gone(version, "it has been cleaned out of the log"));
        if (position.inSnapshot()) {
            schema = version == latest.getVersion()
                    ? latest
                    : table.at(version)
                            .orElseThrow(() -> gone(version, "the log no longer has all that leads up to it"));
            commit = new Commit(commit.timeMicros(), commit.operation(), table.files(schema), List.of(), true);
        } else if (schema == null || commit.changesSchema()) {
            schema = table.at(version).orElse(latest);
        }
        List<DataFile> needed = new ArrayList<>();
        if (feed instanceof Table || commit.removed().isEmpty()) {
            needed.addAll(commit.added());
            needed.addAll(commit.removed());
        }
        for (DataFile file : needed) {
            if (!Files.exists(file.path())) {
                throw gone(
                        version,
                        "it has been vacuumed, and its file %s is gone"
                                .formatted(file.action().getPath()));
            }
        }
        return commit;
    }

    private DeltaError gone(long version, String cause) {
        long earliest = table.attempt("read", table::earliestReplayableVersion);
        return new DeltaError(
                "%s: version %d of %s cannot be read: %s\n  its commits can be read from version %d on; %s"
                        .formatted(feed.name(), version, table.path(), cause, earliest, AFRESH));
    }

    DeltaError replaced() {
        return new DeltaError(
                "%s: %s is not the table that was read before: it has been made anew, or put back to an old copy\n  %s"
                        .formatted(feed.name(), table.path(), AFRESH));
    }

    /** The declared columns that the table lacks, and which are therefore NULL. */
    List<String> missingColumns(Snapshot latest) {
        List<String> names = latest.getSchema().fieldNames();
        return feed.schema().columns().stream()
                .filter(column -> column.reads() instanceof Column.Field
                        && names.stream().noneMatch(name -> Rows.reads(column, name)))
                .map(column -> "%s has no column for %s.%s, which is therefore NULL; it has %s"
                        .formatted(table.path(), feed.name(), column.name(), String.join(", ", names)))
                .toList();
    }
}
