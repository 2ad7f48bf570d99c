package dev.tenon.delta.kernel;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.delta.DeltaError;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.WatermarkAlignment;
import dev.tenon.state.Clock;
import dev.tenon.state.header.FeedState;
import io.delta.kernel.Snapshot;
import io.delta.kernel.internal.util.Utils;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one feed from its stored position, a batch at a time. It lasts for one lease epoch. */
final class TableSplit implements WatermarkAlignment.Aligned, AutoCloseable {
    static final int BATCH_ROWS = 4096;

    private static final long BATCH_BYTES = 8L << 20;
    private static final long HEARTBEAT_MICROS = 500_000;
    private static final Origin READER = new Origin.Event("delta", "reader");

    private final Feed feed;
    private final TableDirectory table;
    private final TableEnd end;
    private final Versions versions;
    private final Consumer<String> warn;
    private final List<Input> batch = new ArrayList<>();
    private Split split;
    private TableOffset position;
    private Optional<Checksum> lastCommit;
    private @Nullable Snapshot checked;
    private @Nullable VersionInputs versionInputs;
    private @Nullable DeltaError failure;
    private long greatest;
    private long readUpTo;
    private long heartbeatMicros = Times.BEGINNING;
    private long loadId;
    private boolean isLoaded;

    TableSplit(Versions versions, TableEnd end, Status.FeedStatus stored, Consumer<String> warn) {
        this.versions = versions;
        this.feed = versions.feed;
        this.table = versions.table;
        this.end = end;
        this.warn = warn;
        Snapshot latest = end.latest();
        Optional<String> storedSplit = TableOffset.storedSplit(stored, latest);
        split = storedSplit.map(name -> new Split(name, false)).orElse(TableOffset.splitOf(latest));
        position = storedSplit
                .map(name -> TableOffset.of(requireNonNull(stored.offsets().get(name))))
                .orElseGet(() -> table.attempt("read", () -> firstPosition(stored, latest)));
        lastCommit = storedSplit.flatMap(unused -> Checksum.stored(stored));
        readUpTo = FeedState.readUpTo(stored.offsets());
        greatest = stored.greatestMicros().getOrDefault(split.name(), Times.BEGINNING);
        if (feed.time().isEmpty()) {
            versions.notBefore(greatest);
        }
        if (stored.table() != null) {
            loadId = stored.table().loadId();
            isLoaded = stored.table().isLoaded();
            split = split.inLoad(loadId);
        }
        if (storedSplit.isEmpty() && feed instanceof Table keyed) {
            beginLoad(keyed, position, latest);
        }
    }

    private TableOffset firstPosition(Status.FeedStatus stored, Snapshot latest) throws IOException {
        try {
            return versions.start(latest);
        } catch (VersionGap gap) {
            if (feed instanceof Source || stored.received() == 0) {
                throw gap;
            }
            // A crash came between the start of a new load and its position.
            return TableOffset.snapshotOf(latest);
        }
    }

    Feed feed() {
        return feed;
    }

    @Override
    public long positionMicros() {
        return readUpTo;
    }

    /** Whether the table had more, when it was last looked at. */
    boolean isBehind() {
        return versionInputs != null || position.version() <= end.latest().getVersion();
    }

    /** Finds out at once, and not with the first rows, if this is not the table that was read before. */
    void checkStart() {
        try {
            table.attempt("read", () -> check(end.latest()));
        } catch (VersionGap gap) {
            reloadOrThrow(gap);
        }
        if (batch.isEmpty()) {
            // The position is committed before any row, so that every shard knows which snapshot the rows belong to.
            addProgress();
        }
    }

    private Snapshot check(Snapshot latest) throws IOException {
        if (!latest.equals(checked)) {
            versions.checkIsSame(split, position, lastCommit, latest);
            if (position.version() > latest.getVersion()) {
                versions.checkColumns(latest);
            }
            checked = latest;
        }
        return latest;
    }

    void reloadIfRequested(Status status) {
        if (feed instanceof Table keyed
                && batch.isEmpty()
                && status.table(keyed).loadId() == loadId) {
            Optional.ofNullable(status.table(keyed).snapshotWanted()).ifPresent(cause -> loadAgain(keyed, cause));
        }
    }

    /** Returns the next batch, which stays the same until {@link #committed}. It is empty while the table is idle. */
    List<Input> batch() {
        if (batch.isEmpty() && failure == null) {
            TableOffset before = position;
            try {
                table.attempt("read", this::fill);
            } catch (DeltaError error) {
                // The inputs read before the failure are still committed.
                failure = explained(error);
            }
            if (!batch.isEmpty() || !position.equals(before)) {
                addProgress();
            }
        }
        if (batch.isEmpty() && failure != null) {
            reloadOrThrow(failure);
        }
        return List.copyOf(batch);
    }

    void committed() {
        batch.clear();
    }

    /** Returns the gap behind a read error, if any. A vacuum or a replacement can remove a file while it is read. */
    private DeltaError explained(DeltaError error) {
        try {
            Snapshot latest = end.latest();
            table.attempt("read", () -> versions.checkResumable(split, position, lastCommit, latest));
            return error;
        } catch (DeltaError other) {
            return other instanceof VersionGap ? other : error;
        }
    }

    private void reloadOrThrow(DeltaError error) {
        if (!(feed instanceof Table keyed && error instanceof VersionGap gap)) {
            throw error;
        }
        Snapshot latest = end.latest();
        // Throws if not even the newest version can be read.
        table.attempt(
                "read",
                () -> versions.checkResumable(
                        TableOffset.splitOf(latest), TableOffset.snapshotOf(latest), Optional.empty(), latest));
        loadAgain(keyed, gap.cause());
    }

    private void loadAgain(Table keyed, String cause) {
        Snapshot latest = end.latest();
        versions.checkColumns(latest);
        warn.accept("%s is loaded again from version %d of its Delta table, and rows wait for it, because %s"
                .formatted(keyed.name(), latest.getVersion(), cause));
        beginLoad(keyed, TableOffset.snapshotOf(latest), latest);
    }

    private void beginLoad(Table keyed, TableOffset start, Snapshot latest) {
        close();
        long committed = table.attempt("read", () -> table.commit(start.version()))
                .map(VersionChanges::timeMicros)
                .orElse(Times.BEGINNING);
        // The table's old rows stay valid up to the time that it had been read to.
        long from = Math.max(committed, Math.min(readUpTo, Clock.SYSTEM.nowMicros()));
        batch.add(new Input.Change(keyed, READER, new TableChange.LoadBegins(++loadId, Times.known(from), false)));
        split = TableOffset.splitOf(latest).inLoad(loadId);
        position = start;
        lastCommit = Optional.empty();
        failure = null;
        isLoaded = false;
        addProgress();
    }

    private boolean fill() throws IOException {
        long now = Clock.SYSTEM.nowMicros();
        Snapshot latest = check(end.latest());
        long bytes = 0;
        int steps = 0;
        while (position.version() <= latest.getVersion()) {
            if (steps >= BATCH_ROWS || bytes >= BATCH_BYTES) {
                return false;
            }
            if (versionInputs == null) {
                versionInputs = versions.open(split, position, latest);
            }
            if (versionInputs.inputs().hasNext()) {
                VersionInputs.Numbered next = versionInputs.inputs().next();
                if (next.row() < position.row()) {
                    // This row was committed before a restart. It is not counted, since an empty batch would look like
                    // the end.
                    continue;
                }
                bytes += next.bytes();
                take(next, now);
            } else {
                close();
                position = TableOffset.before(position.version() + 1);
                readUpTo = Math.max(readUpTo, greatest);
            }
            steps++;
        }
        if (feed instanceof Table keyed) {
            caughtUp(keyed, now);
        }
        return true;
    }

    private void take(VersionInputs.Numbered next, long nowMicros) {
        position = position.atRow(next.row() + 1);
        Input input = next.input();
        if (input != null) {
            batch.add(input);
            long time = timeOf(input);
            Duration maxAhead = feed instanceof Source source ? source.maxAhead() : Duration.ofHours(1);
            if (time > greatest && time - nowMicros <= Times.micros(maxAhead)) {
                greatest = time;
            }
        }
    }

    private long timeOf(Input input) {
        if (input instanceof Input.StreamRow row && feed.time().isPresent()) {
            return row.values()[feed.time().getAsInt()] instanceof Long time ? time : Times.BEGINNING;
        } else if (input instanceof Input.Change change && change.change() instanceof TableChange.Upsert upsert) {
            return upsert.time().orElseThrow();
        }
        return Times.BEGINNING;
    }

    /** Ends a running load, and adds a heartbeat if one is due. {@code micros} is when the log was checked. */
    private void caughtUp(Table keyed, long micros) {
        if (!isLoaded) {
            isLoaded = true;
            batch.add(new Input.Change(keyed, READER, new TableChange.LoadEnds(loadId)));
        }
        if (versions.isInWatermark && micros - heartbeatMicros >= HEARTBEAT_MICROS) {
            heartbeatMicros = micros;
            readUpTo = Math.max(readUpTo, micros);
            batch.add(new Input.Change(keyed, READER, new TableChange.Heartbeat(micros)));
        }
    }

    private void addProgress() {
        if (versionInputs != null) {
            readUpTo = Math.max(
                    readUpTo, Math.min(greatest, versionInputs.earliestFrom().applyAsLong(position.row())));
        }
        long version = position.lastVersionRead();
        if (lastCommit.filter(known -> known.version() == version).isEmpty()) {
            lastCommit = table.attempt("read", () -> Checksum.of(table, version));
            lastCommit.ifPresent(checksum -> batch.add(checksum.toStore(feed)));
        }
        if (versions.isInWatermark) {
            batch.add(new Input.Watermark(feed, readUpTo));
        }
        batch.add(new Input.Advance(feed, split, position.offset()));
    }

    @Override
    public void close() {
        if (versionInputs != null) {
            Utils.closeCloseablesSilently(versionInputs.inputs());
            versionInputs = null;
        }
    }
}
