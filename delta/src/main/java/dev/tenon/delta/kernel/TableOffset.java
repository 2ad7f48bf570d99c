package dev.tenon.delta.kernel;

import dev.tenon.core.operator.Digests;
import dev.tenon.engine.Split;
import dev.tenon.engine.Status;
import io.delta.kernel.Snapshot;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A place in a table, as the offset of its split: the version in the high decimal digits, and the row in the low ten.
 *
 * @param inSnapshot whether the rows are all that the table had at that version, not those that the version changed
 */
record TableOffset(long version, boolean inSnapshot, long row) {
    private static final String SPLIT_PREFIX = "delta-";
    private static final long PER_VERSION = 10_000_000_000L;
    private static final long MAX_ROWS = PER_VERSION / 2;

    TableOffset {
        if (row >= MAX_ROWS) {
            throw new IllegalArgumentException("version %d has over %,d rows".formatted(version, MAX_ROWS));
        }
    }

    static TableOffset before(long version) {
        return new TableOffset(version, false, 0);
    }

    static TableOffset snapshotOf(Snapshot version) {
        return new TableOffset(version.getVersion(), true, 0);
    }

    static TableOffset of(long offset) {
        return new TableOffset(offset / PER_VERSION, offset % PER_VERSION >= MAX_ROWS, offset % MAX_ROWS);
    }

    /** Names the split after the table's id, so that a recreated table is not taken for the old one. */
    static Split splitOf(Snapshot snapshot) {
        long digest = Digests.of(snapshot.getMetadata().getId());
        return new Split(SPLIT_PREFIX + HexFormat.of().toHexDigits((int) digest), false);
    }

    /** The name of the split in which a feed has its position: that of this table, or else that of an earlier one. */
    static Optional<String> storedSplit(Status.FeedStatus stored, Snapshot latest) {
        return Stream.concat(Stream.of(splitOf(latest).name()), stored.offsets().keySet().stream())
                .filter(name ->
                        name.startsWith(SPLIT_PREFIX) && stored.offsets().containsKey(name))
                .findFirst();
    }

    /** The latest version of which something has been read, or whose snapshot has been chosen. */
    long lastVersionRead() {
        return inSnapshot || row > 0 ? version : version - 1;
    }

    long offset() {
        return version * PER_VERSION + (inSnapshot ? MAX_ROWS : 0) + row;
    }

    TableOffset atRow(long other) {
        return new TableOffset(version, inSnapshot, other);
    }
}
