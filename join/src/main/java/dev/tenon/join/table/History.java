package dev.tenon.join.table;

import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The versions of one table row, oldest first. A delete stays as a version, or an overtaken update would revive it. */
public final class History {
    /** The row from a moment on; no values means that it was deleted. */
    public record Version(Moment from, @Nullable Object @Nullable [] values) {}

    private final List<Version> versions;

    public History(List<Version> versions) {
        this.versions = new ArrayList<>(versions);
    }

    public List<Version> versions() {
        return Collections.unmodifiableList(versions);
    }

    /** Returns false if the change was there already. */
    public boolean add(Version version) {
        int last = versions.size() - 1;
        if (last >= 0
                && versions.get(last).from().position().equals(LogPosition.TOMBSTONE)
                && versions.get(last).from().compareTo(version.from()) > 0) {
            versions.remove(last);
            insert(version);
            return true;
        }
        return insert(version);
    }

    /** The tombstone that deletes the row now; null if the row is not there. */
    public @Nullable Version tombstone(long nowMicros) {
        Version newest = at(Times.END, List.of());
        return newest == null
                ? null
                : new Version(new Moment(Math.max(nowMicros, newest.from().timeMicros()), LogPosition.TOMBSTONE), null);
    }

    private boolean insert(Version version) {
        int after = firstWhere(each -> each.from().compareTo(version.from()) > 0);
        if (after == 0 || versions.get(after - 1).from().compareTo(version.from()) != 0) {
            versions.add(after, version);
            return true;
        }
        // Without a position, or within a snapshot that was taken again, only arrival tells two changes apart.
        boolean byArrival = version.from().position().equals(LogPosition.UNKNOWN)
                || version.from().timeMicros() == Times.BEGINNING;
        if (!byArrival || Arrays.equals(versions.get(after - 1).values(), version.values())) {
            return false;
        }
        versions.set(after - 1, version);
        return true;
    }

    /** The version that was valid at a time, its unavailable values filled in; null if the row was not there. */
    public @Nullable Version at(long timeMicros, List<Moment> truncates) {
        int index = firstWhere(each -> each.from().timeMicros() > timeMicros) - 1;
        if (index < 0) {
            return null;
        }
        Version version = versions.get(index);
        for (Moment truncate : truncates) {
            if (truncate.timeMicros() <= timeMicros && clears(truncate, version.from())) {
                return null;
            }
        }
        @Nullable Object[] values = version.values();
        if (values == null) {
            return null;
        }
        @Nullable Object[] filled = values;
        for (int column = 0; column < values.length; column++) {
            if (values[column] == TableChange.Unavailable.VALUE) {
                filled = filled == values ? values.clone() : filled;
                int supplier = supplierOf(index, column);
                @Nullable
                Object[] supplied = supplier < 0 ? null : versions.get(supplier).values();
                filled[column] = supplied == null ? null : supplied[column];
            }
        }
        return filled == values ? version : new Version(version.from(), filled);
    }

    /** Forgets what no question about this time or a later one needs. */
    public void prune(long earliestNeeded) {
        int oldest = firstWhere(each -> each.from().timeMicros() > earliestNeeded) - 1;
        if (oldest <= 0) {
            return;
        }
        // Suppliers stay as versions, so that an overtaken change can still come between them and their user.
        @Nullable Object[] values = versions.get(oldest).values();
        BitSet suppliers = new BitSet();
        for (int column = 0; values != null && column < values.length; column++) {
            int supplier = supplierOf(oldest, column);
            if (supplier >= 0) {
                suppliers.set(supplier);
            }
        }
        List<Version> needed =
                suppliers.get(0, oldest).stream().mapToObj(versions::get).toList();
        versions.subList(0, oldest).clear();
        versions.addAll(0, needed);
    }

    /** One without a time clears an interrupted snapshot, whose rows may have times of their own. */
    private static boolean clears(Moment truncate, Moment version) {
        boolean byPosition =
                truncate.timeMicros() == Times.BEGINNING && !version.position().equals(LogPosition.UNKNOWN);
        return byPosition ? version.position().compareTo(truncate.position()) < 0 : version.compareTo(truncate) < 0;
    }

    private int supplierOf(int index, int column) {
        for (int i = index; i >= 0; i--) {
            @Nullable Object[] values = versions.get(i).values();
            if (values == null || values[column] != TableChange.Unavailable.VALUE) {
                return i;
            }
        }
        return -1;
    }

    private int firstWhere(Predicate<Version> isLater) {
        int low = 0;
        int high = versions.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (isLater.test(versions.get(middle))) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
