package dev.tenon.core.table;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The versions of one table row. A delete stays as a version, or an overtaken update would revive the row. */
public final class VersionHistory {
    /** What came of adding a change. */
    public enum Outcome {
        ADDED,
        /** The change was there already, or has no effect. */
        KNOWN,
        /** The change belongs to a second row with the same key, and was not added. */
        KEY_TAKEN
    }

    private final VersionTree tree;

    public VersionHistory(VersionTree tree) {
        this.tree = tree;
    }

    public VersionTree.Node root() {
        return tree.root();
    }

    public boolean isEmpty() {
        return tree.root() instanceof VersionTree.Leaf leaf && leaf.versions().isEmpty();
    }

    /** Gives the versions of an old format what they lack: pages, and for a delete the time when it was stored. */
    public void migrate(long nowMicros) {
        List<Version> versions = tree.all();
        tree.clear();
        for (Version version : versions) {
            Version dated = version.isDelete()
                    ? Version.delete(version.timeMicros(), version.provenance(), nowMicros)
                    : version;
            tree.edit(VersionTree.UpTo.time(Times.END), leaf -> {
                leaf.add(dated);
                return false;
            });
        }
    }

    /** Returns the last version, even if it is a delete or a truncate marker has ended it. */
    public @Nullable Version newest() {
        return tree.last(VersionTree.UpTo.time(Times.END));
    }

    /** The version that was valid at a time; null if the row was not there. */
    public @Nullable Version at(long timeMicros, ChangeOrder order) {
        Version version = tree.last(VersionTree.UpTo.time(timeMicros));
        if (version == null || version.isDelete()) {
            return null;
        }
        long cleared = order.clearedFrom(version.provenance());
        return cleared != Times.END && cleared <= timeMicros ? null : version;
    }

    /** Puts a change in its place. See {@link TableChange.Upsert} for {@code needsFreeKey}. */
    public Outcome add(Version change, boolean needsFreeKey, ChangeOrder order) {
        VersionTree.UpTo place = placeOf(change, order);
        Version before = tree.last(place);
        Outcome outcome = before == null ? Outcome.ADDED : judge(change, needsFreeKey, before, order);
        if (outcome == Outcome.ADDED) {
            tree.edit(place, new Insertion(before == null ? change : dated(change, before, order), place));
        }
        return outcome;
    }

    /** Adds a change for which {@link #add} returned {@link Outcome#KEY_TAKEN}. It always returns true. */
    public boolean replace(Version change, ChangeOrder order) {
        VersionTree.UpTo place = placeOf(change, order);
        tree.edit(place, new Insertion(change, place));
        return true;
    }

    private static VersionTree.UpTo placeOf(Version change, ChangeOrder order) {
        return (time, stored, isDelete) -> order.compare(change.provenance(), change.isDelete(), stored, isDelete) >= 0;
    }

    private static Outcome judge(Version change, boolean needsFreeKey, Version before, ChangeOrder order) {
        Provenance own = change.provenance();
        Provenance stored = before.provenance();
        if (change.isDelete() && !before.isDelete() && !own.isOfSameTable(stored.table())) {
            // The row has moved to another of the database tables, whose insert came first.
            return Outcome.KNOWN;
        }
        boolean isEqual = Arrays.equals(change.givenValues(), before.givenValues());
        if (order.compare(own, change.isDelete(), stored, before.isDelete()) == 0) {
            if (isEqual || own.logTime() < stored.logTime()) {
                return Outcome.KNOWN;
            } else if (own.kind() == Provenance.Kind.LOG) {
                // Some logs give several changes one position, and only a partition keeps them in order.
                return own.partition() == 0 ? Outcome.KNOWN : Outcome.ADDED;
            }
            boolean isSameRead = own.position().isKnown()
                    && own.position().equals(stored.position())
                    && own.logTime() == stored.logTime();
            return isSameRead ? Outcome.KEY_TAKEN : Outcome.ADDED;
        }
        boolean isTaken = needsFreeKey
                && !before.isDelete()
                && order.shareSnapshot(own, stored)
                && order.clearedFrom(stored) == Times.END
                // Rows with different times of their own are versions of one row.
                && (own.sortTime() == Times.BEGINNING || own.sortTime() == stored.sortTime());
        if (isTaken) {
            return isEqual && own.kind() != Provenance.Kind.LOG ? Outcome.KNOWN : Outcome.KEY_TAKEN;
        }
        return Outcome.ADDED;
    }

    /** Adjusts a change to its predecessor. If a truncate lies between them, the change is no earlier than that. */
    private static Version dated(Version change, Version before, ChangeOrder order) {
        Provenance own = change.provenance();
        long cleared = order.clearedFrom(before.provenance());
        boolean followsTruncate = cleared < order.clearedFrom(own) && order.shareSnapshot(own, before.provenance());
        return change.with(
                followsTruncate ? Math.max(cleared, change.timeMicros()) : change.timeMicros(),
                own.kind() == Provenance.Kind.UNPOSITIONED && order.shareSnapshot(own, before.provenance())
                        ? own.after(before.provenance())
                        : own);
    }

    /** Deletes the row whatever its log says, as a tombstone does. Returns false if that has no effect. */
    public boolean deleteNewest(Provenance given, long timeMicros, long nowMicros, ChangeOrder order) {
        Version newest = newest();
        Provenance placed = order.placeTombstone(given, newest);
        if (placed == null) {
            return false;
        }
        Version tombstone = Version.delete(timeMicros, placed, nowMicros);
        VersionTree.UpTo end = VersionTree.UpTo.time(Times.END);
        tree.edit(end, new Insertion(tombstone, end));
        return true;
    }

    public void clear() {
        tree.clear();
    }

    /** Removes the versions that no lookup at this time or later needs, and returns whether there were any. */
    public boolean prune(long earliestNeeded) {
        boolean hasSpare = tree.root() instanceof VersionTree.Branch branch
                ? branch.children().get(1).timeMicros() <= earliestNeeded
                : ((VersionTree.Leaf) tree.root()).versions().size() > 1;
        if (!hasSpare) {
            return false;
        }
        List<Version> needed = neededAt(earliestNeeded);
        return tree.dropBefore(earliestNeeded, versions -> {
            List<Version> past =
                    versions.subList(0, VersionTree.lastIndex(versions, VersionTree.UpTo.time(earliestNeeded)) + 1);
            if (past.equals(needed)) {
                return false;
            }
            past.clear();
            versions.addAll(0, needed);
            return true;
        });
    }

    /** Returns the earliest time at which {@link #prune} would remove more, or at which the row ends. */
    public long nextPruning(long earliestNeeded, ChangeOrder order) {
        if (tree.root() instanceof VersionTree.Branch branch) {
            return branch.children().get(1).timeMicros();
        }
        List<Version> versions = ((VersionTree.Leaf) tree.root()).versions();
        for (int i = 1; i < versions.size(); i++) {
            if (versions.get(i).timeMicros() > earliestNeeded) {
                return versions.get(i).timeMicros();
            }
        }
        Version newest = newest();
        if (newest == null || (newest.isDelete() && newest.timeMicros() <= earliestNeeded)) {
            return Times.END;
        }
        return newest.isDelete()
                ? newest.timeMicros()
                : Math.max(newest.timeMicros(), order.clearedFrom(newest.provenance()));
    }

    /** Returns every version, with a delete wherever a truncate marker has ended one. It reads every page. */
    public List<Version> timeline(ChangeOrder order) {
        List<Version> stored = tree.all();
        List<Version> all = new ArrayList<>();
        for (int i = 0; i < stored.size(); i++) {
            Version version = stored.get(i);
            all.add(version);
            long cleared = Math.max(version.timeMicros(), order.clearedFrom(version.provenance()));
            if (!version.isDelete()
                    && cleared < (i + 1 < stored.size() ? stored.get(i + 1).timeMicros() : Times.END)) {
                all.add(Version.delete(cleared, version.provenance(), Times.BEGINNING));
            }
        }
        return all;
    }

    /**
     * Returns the version at a time, preceded by the versions that it inherits values from. Those are kept as versions,
     * so that an out-of-order change can still be inserted between them.
     */
    private List<Version> neededAt(long timeMicros) {
        List<Version> needed = new ArrayList<>();
        BitSet wanted = new BitSet();
        tree.visitBack(timeMicros, version -> {
            BitSet inherited = Objects.requireNonNullElseGet(version.inherited(), BitSet::new);
            int before = wanted.cardinality();
            if (needed.isEmpty()) {
                wanted.or(inherited);
            }
            wanted.and(inherited);
            if (needed.isEmpty() || wanted.cardinality() < before) {
                needed.add(0, version);
            }
            return !wanted.isEmpty();
        });
        return needed;
    }

    /** Puts a version in its place, and passes its time and values on to as many later ones as that changes. */
    private static final class Insertion implements Predicate<List<Version>> {
        private final Version change;
        private final VersionTree.UpTo place;
        private @Nullable Version last;

        Insertion(Version change, VersionTree.UpTo place) {
            this.change = change;
            this.place = place;
        }

        @Override
        public boolean test(List<Version> versions) {
            int next = last == null ? insert(versions) + 1 : 0;
            for (; next < versions.size(); next++) {
                Version old = versions.get(next);
                Version changed = old.after(requireNonNull(last));
                if (changed.equals(old)) {
                    return false;
                }
                versions.set(next, changed);
                last = changed;
            }
            return true;
        }

        private int insert(List<Version> versions) {
            int index = VersionTree.lastIndex(versions, place) + 1;

            Version placed = change;
            if (index > 0) {
                Version before = versions.get(index - 1);
                if (before.provenance().kind() == Provenance.Kind.TOMBSTONE
                        && change.timeMicros() < before.timeMicros()) {
                    // A tombstone has no event time of its own, so it must not delay the row that follows it.
                    long time =
                            Math.max(change.timeMicros(), before.provenance().sortTime());
                    before = before.with(time, before.provenance());
                    versions.set(index - 1, before);
                }
                placed = change.after(before);
            }
            versions.add(index, placed);
            last = placed;
            return index;
        }
    }
}
