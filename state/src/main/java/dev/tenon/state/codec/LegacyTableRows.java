package dev.tenon.state.codec;

import dev.tenon.core.table.ChangeOrder;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.Provenance;
import dev.tenon.core.table.Version;
import dev.tenon.core.table.VersionTree;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Migrates the table rows of formats 1 and 2: a list of versions, each under its time and log position. */
public final class LegacyTableRows {
    private static final long TOMBSTONE_FILE = Integer.MAX_VALUE;

    /** Those formats ordered changes by time, and then by position. */
    public record Moment(long timeMicros, LogPosition position) {
        private boolean isBefore(Moment other) {
            return timeMicros != other.timeMicros
                    ? timeMicros < other.timeMicros
                    : position.compareTo(other.position) < 0;
        }

        /**
         * Whether this truncate ends a version. A truncate with no time cleared an interrupted snapshot, whose rows may
         * have had times of their own, so it compares positions.
         */
        private boolean clears(Moment version) {
            return (timeMicros == Times.BEGINNING && version.position.isKnown())
                    ? version.position.compareTo(position) < 0
                    : version.isBefore(this);
        }

        /** Whether this truncate came from a database's log, and not from an edited file or a new snapshot. */
        private boolean isInLog() {
            return timeMicros != Times.BEGINNING && position.isKnown() && position.offset() != -1;
        }
    }

    private LegacyTableRows() {}

    /** Carries over the truncates from a database's log, so that they still end older changes that arrive late. */
    public static void adoptTruncates(List<Moment> truncates, ChangeOrder order) {
        truncates.stream()
                .filter(Moment::isInLog)
                .forEach(truncate -> order.truncate(provenance(truncate), truncate.timeMicros()));
    }

    /** Reads to the reader's end. Where a truncate ended a version, a delete takes its place. */
    static VersionTree.Leaf read(ByteReader in, RowLayout layout, List<Moment> truncates) {
        List<Version> versions = new ArrayList<>(1);
        Version cleared = null;
        while (in.hasMore()) {
            Moment from = readMoment(in);
            int length = in.count();
            long time = from.timeMicros();
            Version version = length == 0
                    ? Version.delete(time, provenance(from), Times.BEGINNING)
                    : Version.of(time, provenance(from), layout.read(in, in.position() + length, time));
            if (cleared != null && cleared.timeMicros() < time) {
                versions.add(cleared);
            }
            versions.add(versions.isEmpty() ? version : version.after(versions.get(versions.size() - 1)));
            cleared = length == 0 ? null : endOf(from, truncates);
        }
        if (cleared != null) {
            versions.add(cleared);
        }
        return new VersionTree.Leaf(versions);
    }

    /** The version that the indexes have, if {@link #read} has put a delete after it; else null. */
    public static @Nullable Version indexedVersion(VersionTree.Leaf row) {
        List<Version> versions = row.versions();
        int last = versions.size() - 1;
        boolean isCleared = last > 0
                && versions.get(last).isDelete()
                && versions.get(last).provenance().equals(versions.get(last - 1).provenance());
        return isCleared ? versions.get(last - 1) : null;
    }

    private static @Nullable Version endOf(Moment version, List<Moment> truncates) {
        return truncates.stream()
                .filter(truncate -> truncate.clears(version))
                .findFirst()
                .map(truncate -> Version.delete(
                        Math.max(truncate.timeMicros(), version.timeMicros()), provenance(version), Times.BEGINNING))
                .orElse(null);
    }

    /** Converts an old moment. A plain row's position was its line or offset, so the time is kept as a sort key too. */
    private static Provenance provenance(Moment moment) {
        long time = moment.timeMicros();
        boolean isTombstone = moment.position().file() == TOMBSTONE_FILE;
        Provenance.Kind kind = isTombstone
                ? Provenance.Kind.TOMBSTONE
                : time == Times.BEGINNING
                        ? Provenance.Kind.SNAPSHOT
                        : moment.position().isKnown() ? Provenance.Kind.LOG : Provenance.Kind.UNPOSITIONED;
        LogPosition position = isTombstone ? LogPosition.UNKNOWN : moment.position();
        return new Provenance(kind, 0, 0, position, time, Times.BEGINNING, time, 0);
    }

    public static void write(ByteWriter out, Moment moment) {
        LogPosition at = moment.position();
        out.time(moment.timeMicros()).signed(at.file()).signed(at.offset()).signed(at.row());
    }

    public static Moment readMoment(ByteReader in) {
        return new Moment(in.time(), new LogPosition(in.signed(), in.signed(), in.signed()));
    }
}
