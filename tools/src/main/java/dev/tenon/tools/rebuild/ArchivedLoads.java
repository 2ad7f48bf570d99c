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

    long latestMicros() {
        return begun.isEmpty() ? Times.BEGINNING : begun.last();
    }

    /** Whether the record starts an empty load, as when another replica has already archived the same start. */
    boolean isRepeat(ArchiveRecord record) {
        return record.beginsLoad() && !begun.contains(record.loadMicros().orElse(Times.BEGINNING));
    }

    static boolean isSignal(Input input) {
        return input instanceof Input.Change change
                && (change.change() instanceof TableChange.LoadBegins
                        || change.change() instanceof TableChange.LoadEnds);
    }

    /** Replaces a load's id with its start time, since an archive outlives states and each numbers loads from one. */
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
