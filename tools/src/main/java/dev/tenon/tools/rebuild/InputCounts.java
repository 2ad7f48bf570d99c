package dev.tenon.tools.rebuild;

import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.tools.compare.Differences;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Counts the inputs of one feed that are still available for a replay. */
final class InputCounts {
    /** The event times of the rows that will be replayed. */
    final LongSummaryStatistics times = new LongSummaryStatistics();

    /**
     * The offsets of all the inputs, by split. The next field has those in the archive, for a table since its latest
     * load began.
     */
    final Map<String, LongSummaryStatistics> offsets = new TreeMap<>();

    final Map<String, LongSummaryStatistics> archivedOffsets = new TreeMap<>();

    long given;
    long fromArchive;
    long lateLeftOut;

    /** How often these inputs arrived, to compare with the state's count. Those not yet read are left out. */
    long arrivals;

    void note(Input input) {
        given++;
        input.eventTime().ifPresent(times);
    }

    /** By split, the offset after the last that the archive has. */
    Map<String, Long> archivedEnds() {
        Map<String, Long> ends = new TreeMap<>();
        archivedOffsets.forEach((split, span) -> ends.put(split, span.getMax() + 1));
        return ends;
    }

    static Origin.@Nullable Offset offsetOf(Input input) {
        return input.origin() instanceof Origin.Offset offset ? offset : null;
    }

    static void note(Origin.@Nullable Offset offset, Map<String, LongSummaryStatistics> splits) {
        if (offset != null) {
            splits.computeIfAbsent(offset.split().name(), unused -> new LongSummaryStatistics())
                    .accept(offset.offset());
        }
    }

    String words() {
        String span = times.getCount() == 0 ? "" : ", " + span(times);
        return Differences.rows(given)
                + span
                + (lateLeftOut == 0 ? "" : "; without %s that came late".formatted(Differences.rows(lateLeftOut)));
    }

    static String span(LongSummaryStatistics times) {
        return Timestamps.print(times.getMin()) + " to " + Timestamps.print(times.getMax());
    }
}
