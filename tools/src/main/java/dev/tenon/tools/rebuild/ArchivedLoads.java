package dev.tenon.tools.rebuild;

import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.archive.ArchiveRecord;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The loads that the archive has of a table that Tenon reads whole by itself: from a topic, a Delta table or a database. */
final class ArchivedLoads {
    /** The start times of the loads that have at least one archived record. */
    private final NavigableSet<Long> begun = new TreeSet<>();

    void note(ArchiveRecord record) {
        if (record.change() != null && !record.beginsLoad()) {
            begun.add(record.loadMicros().orElse(Times.BEGINNING));
        }
    }

    boolean isEmpty() {
        return begun.isEmpty();
    }

    /** Returns when the latest load began. */
    long latestMicros() {
        return begun.isEmpty() ? Times.BEGINNING : begun.last();
    }

    /**
     * Whether the record starts a load that has no records. Several replicas may each archive the start of a load, and
     * only the first then has records.
     */
    boolean isRepeat(ArchiveRecord record) {
        return record.beginsLoad() && !begun.contains(record.loadMicros().orElse(Times.BEGINNING));
    }

    /** Whether it is the start or the end of a load. */
    static boolean isSignal(Input input) {
        return input instanceof Input.Change change
                && (change.change() instanceof TableChange.LoadBegins
                        || change.change() instanceof TableChange.LoadEnds);
    }

    /**
     * Replaces a load's id with the time when it began. Each state numbers its loads from one, and an archive outlives
     * states, so the ids would collide.
     */
    static Input renumbered(Input input, ArchiveRecord record) {
        if (input instanceof Input.Change change && change.change() instanceof TableChange.LoadBegins load) {
            return new Input.Change(
                    change.feed(),
                    change.origin(),
                    new TableChange.LoadBegins(
                            record.loadMicros().orElse(load.id()), load.time(), load.replacesPast()));
        }
        return input instanceof Input.Change change && change.change() instanceof TableChange.LoadEnds
                ? new Input.Change(change.feed(), change.origin(), TableChange.LoadEnds.ANY)
                : input;
    }
}
