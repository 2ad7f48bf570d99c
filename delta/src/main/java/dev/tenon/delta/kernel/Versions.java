package dev.tenon.delta.kernel;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Times;
import dev.tenon.delta.DeltaError;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.kernel.VersionInputs.Numbering;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Opens a table's versions for one feed, and explains why if one cannot be read. */
final class Versions {
    private static final String RESET_ADVICE =
            "stop the replicas and run tenon reset PIPELINE, to begin with the snapshot or a later starting-version";

    /** Bounds the remembered removals. Forgetting one only costs a reload if its key and time are added again. */
    private static final int MOST_REMOVED_VERSIONS = 100_000;

    final TableDirectory table;
    final Feed feed;
    final boolean isInWatermark;
    private final DeltaFrom from;
    private final DeclaredColumns columns;
    private Set<Long> removedVersions = new HashSet<>();
    private final boolean acceptsViolations;

    /** Null for a source. */
    private final @Nullable KeyIndex index;

    /** Null for a keyed table. */
    private final @Nullable SourceDecoder decoder;

    /** The snapshot whose schema was used for the version opened last. */
    private @Nullable Snapshot schema;

    private long lastCommitMicros = Times.BEGINNING;

    /** With {@code acceptsViolations}, as in a rebuild, unreadable rows and duplicate keys are tolerated. */
    Versions(Feed feed, DeltaFrom from, boolean isInWatermark, boolean acceptsViolations) {
        this.table = new TableDirectory(from.path());
        this.feed = feed;
        this.from = from;
        this.isInWatermark = isInWatermark;
        columns = new DeclaredColumns(feed, table);
        this.acceptsViolations = acceptsViolations;
        decoder = feed instanceof Source source ? new SourceDecoder(source) : null;
        index = feed instanceof Table keyed ? new KeyIndex(table, new KeyedRows(keyed)) : null;
    }

    /** Where a first run begins. A table needs all its rows, so it always begins with a snapshot. */
    TableOffset start(Snapshot latest) throws IOException {
        checkColumns(latest);
        long end = latest.getVersion();
        if (from.startsWithSnapshot()) {
            return TableOffset.snapshotOf(latest);
        }
        long version = from.startingVersion().isPresent()
                ? from.startingVersion().getAsLong()
                : firstFrom(from.startingMicros().getAsLong(), end);
        if (version > end + 1) {
            throw new DeltaError(
                    "%s: starting-version is %d, but the newest version of %s is %d; choose one that exists"
                            .formatted(feed.name(), version, table.path(), end));
        }
        TableOffset start =
                feed instanceof Table ? new TableOffset(Math.min(version, end), true, 0) : TableOffset.before(version);
        // The start is checked now, since it cannot be changed once it is committed.
        checkResumable(TableOffset.splitOf(latest), start, Optional.empty(), latest);
        return start;
    }

    private long firstFrom(long micros, long end) throws IOException {
        long version = end;
        for (; version >= 0; version--) {
            Optional<VersionChanges> commit = table.commit(version);
            if (commit.isEmpty()) {
                throw gone(version, "the log no longer reaches back to starting-timestamp");
            } else if (commit.get().timeMicros() < micros) {
                break;
            }
        }
        return version + 1;
    }

    /** Makes the times of later commits at least this, whatever their writers' clocks said. */
    void notBefore(long micros) {
        lastCommitMicros = Math.max(lastCommitMicros, micros);
    }

    void checkColumns(Snapshot version) {
        List<String> problems = columns.problems(version.getSchema());
        if (!problems.isEmpty()) {
            throw new DeltaError(String.join("\n", problems));
        }
    }

    /** Throws a {@link VersionGap} unless this is the table that was read up to a position. */
    void checkIsSame(Split split, TableOffset position, Optional<Checksum> lastCommit, Snapshot latest)
            throws IOException {
        if (!TableOffset.splitOf(latest).name().equals(split.name())
                || position.lastVersionRead() > latest.getVersion()
                || (lastCommit.isPresent() && lastCommit.get().differsIn(table))) {
            throw new VersionGap(
                    feed,
                    table.path()
                            + " is not the table that was read before: it has been made anew, or put back to an old copy",
                    RESET_ADVICE);
        }
    }

    /** Like {@link #checkIsSame}, but also requires the position's version to be readable. It always returns true. */
    boolean checkResumable(Split split, TableOffset position, Optional<Checksum> lastCommit, Snapshot latest)
            throws IOException {
        checkIsSame(split, position, lastCommit, latest);
        if (position.version() <= latest.getVersion()) {
            schemaOf(position.version(), latest);
            checkFiles(position.version(), contents(position, latest));
        }
        return true;
    }

    /** Opens the version that a position is in, from its first row. */
    VersionInputs open(Split split, TableOffset position, Snapshot latest) throws IOException {
        VersionChanges commit = contents(position, latest);
        Snapshot before = schema;
        Snapshot current = before == null || commit.changesSchema() ? schemaOf(position.version(), latest) : before;
        schema = current;
        Numbering numbering = new Numbering(split, position);
        if (index != null) {
            return new VersionInputs(
                    changes(index, position, commit, current, latest, numbering), row -> Times.BEGINNING);
        }
        checkFiles(position.version(), commit);
        if (!commit.removed().isEmpty() && !from.skipsChanges()) {
            String operation = commit.operation().isEmpty() ? "" : " (" + commit.operation() + ")";
            throw new DeltaError(
                    "%s: version %d of %s%s updates or deletes rows, which a stream cannot take back\n  to pass over such commits, add skip-change-commits: true; to follow them, declare %1$s under tables"
                            .formatted(feed.name(), position.version(), table.path(), operation));
        }
        DataFileReader rows = DataFileReader.of(table, current, feed.schema());
        List<DataFile> files = commit.removed().isEmpty() ? TableDirectory.inOrder(commit.added()) : List.of();
        VersionInputs.Reading reading =
                (origin, record) -> requireNonNull(decoder).decode(origin, record, FeedDecoder.NO_ATTRIBUTES);
        if (!isInWatermark) {
            return new VersionInputs(numbering.of(rows.records(files), reading), row -> Times.BEGINNING);
        }
        FilesByTime order = new FilesByTime(table, current, (Source) feed, files);
        return new VersionInputs(numbering.of(rows.records(order.files()), reading), order::earliestFrom);
    }

    private CloseableIterator<VersionInputs.Numbered> changes(
            KeyIndex index,
            TableOffset position,
            VersionChanges given,
            Snapshot current,
            Snapshot latest,
            Numbering numbering)
            throws IOException {
        long version = position.version();
        DataFileReader after = DataFileReader.of(table, current, feed.schema());
        DataFileReader before = given.changesSchema() && !position.inSnapshot()
                ? DataFileReader.of(table, schemaOf(version - 1, latest), feed.schema())
                : after;
        boolean lacksPartitions = !current.getPartitionColumnNames().isEmpty()
                && given.removed().stream()
                        .anyMatch(file -> file.action().getPartitionValues().getSize() == 0);
        // A new schema can change the rows of files that stay, and a remove action need not name its file's partition.
        VersionChanges commit = !before.readsLike(after) || lacksPartitions
                ? given.withFiles(table.files(at(version, latest)), table.files(at(version - 1, latest)))
                : given;
        if (given.changesSchema()) {
            index.clear();
        }
        checkFiles(version, commit);
        notBefore(commit.timeMicros());
        RowChanges.OtherFiles others = keys -> {
            Set<String> added = commit.added().stream().map(DataFile::identity).collect(Collectors.toSet());
            List<DataFile> files = table.files(at(version, latest)).stream()
                    .filter(file -> !added.contains(file.identity()))
                    .toList();
            checkFiles(version, files);
            return index.filesWith(keys, files, current);
        };
        if (feed.time().isEmpty() || position.inSnapshot() || removedVersions.size() > MOST_REMOVED_VERSIONS) {
            removedVersions = new HashSet<>();
        }
        return new RowChanges(index.decoder(), position, lastCommitMicros, removedVersions, acceptsViolations)
                .read(before, after, commit, others, numbering);
    }

    /**
     * The schema by which a version is read. A column that was added later is NULL there. One that was renamed later is
     * read by its present name, where column mapping ties the two together.
     */
    private Snapshot schemaOf(long version, Snapshot latest) {
        Snapshot own =
                version == latest.getVersion() ? latest : table.at(version).orElse(latest);
        if (!columns.problems(own.getSchema()).isEmpty()) {
            checkColumns(latest);
        }
        List<Column> later = columns.addedSince(own.getSchema(), latest.getSchema());
        if (later.stream().anyMatch(column -> DeclaredColumns.isRenamed(column, own.getSchema(), latest.getSchema()))) {
            return latest;
        }
        List<String> dropped = new ArrayList<>(own.getSchema().fieldNames());
        dropped.removeAll(latest.getSchema().fieldNames());
        for (Column column : dropped.isEmpty() ? List.<Column>of() : later) {
            if (!column.isOptional()) {
                throw new VersionGap(
                        feed,
                        "version %d of %s has no column for %s, which may be %s under a later name"
                                .formatted(version, table.path(), column.name(), String.join(" or ", dropped)),
                        "declare both with optional: true, and take whichever is there with COALESCE; or choose a later starting-version");
            }
        }
        return own;
    }

    /** Returns the changes at a position. A snapshot is presented as one commit that adds all its files. */
    private VersionChanges contents(TableOffset position, Snapshot latest) throws IOException {
        long version = position.version();
        VersionChanges commit =
                table.commit(version).orElseThrow(() -> gone(version, "it has been cleaned out of the log"));
        return position.inSnapshot()
                ? new VersionChanges(
                        commit.timeMicros(), commit.operation(), table.files(at(version, latest)), List.of(), true)
                : commit;
    }

    private Snapshot at(long version, Snapshot latest) {
        return version == latest.getVersion()
                ? latest
                : table.at(version).orElseThrow(() -> gone(version, "the log no longer has all that leads up to it"));
    }

    private void checkFiles(long version, VersionChanges commit) {
        if (feed instanceof Table || commit.removed().isEmpty()) {
            checkFiles(version, commit.added());
            checkFiles(version, commit.removed());
        }
    }

    private void checkFiles(long version, List<DataFile> needed) {
        for (DataFile file : needed) {
            if (!Files.exists(file.path())) {
                throw gone(
                        version,
                        "it has been vacuumed, and its file %s is gone"
                                .formatted(file.action().getPath()));
            }
        }
    }

    private VersionGap gone(long version, String cause) {
        long earliest = table.attempt("read", table::earliestReplayableVersion);
        return new VersionGap(
                feed,
                "version %d of %s cannot be read: %s".formatted(version, table.path(), cause),
                "its commits can be read from version %d on; %s".formatted(earliest, RESET_ADVICE));
    }
}
