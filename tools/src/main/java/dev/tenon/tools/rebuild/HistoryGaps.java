package dev.tenon.tools.rebuild;

import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.engine.connector.VersionedTable;
import dev.tenon.engine.pipeline.StateHistory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Judges whether what is left of a feed is all that the state and the target were made from. */
record HistoryGaps(StateHistory past, TargetCoverage target) {

    Optional<String> ofFile(Feed feed, String path, InputCounts counts) {
        long read = past.furthest(feed).entrySet().stream()
                .filter(split -> counts.offsets.containsKey(split.getKey()) || counts.offsets.isEmpty())
                .mapToLong(split -> split.getValue() - 1)
                .max()
                .orElse(0);
        long last = counts.offsets.values().stream()
                .mapToLong(LongSummaryStatistics::getMax)
                .max()
                .orElse(0);
        if (feed instanceof Table || target.hasTimesOf(feed) || last >= read) {
            return target.beyond(feed, counts);
        }
        return Optional.of("%s was read up to line %d, and now ends at line %d".formatted(path, read, last));
    }

    /** Describes any gap in a topic. Offsets have holes of their own, so only the state's count proves it whole. */
    Optional<String> ofTopic(Feed feed, Map<String, ReplayableLog.Held> partitions, InputCounts counts) {
        List<String> findings = new ArrayList<>();
        boolean endsEarly = false;
        Map<String, Long> furthest = past.furthest(feed);
        Set<String> splits = new TreeSet<>(partitions.keySet());
        splits.addAll(furthest.keySet());
        for (String split : splits) {
            ReplayableLog.Held held = partitions.get(split);
            long read = furthest.getOrDefault(split, 0L);
            long first = held == null || held.end() < read
                    ? read
                    : furthest.containsKey(split) ? Math.min(read, held.first()) : held.first();
            LongSummaryStatistics archived = counts.archivedOffsets.get(split);
            gone(split, 0, archived == null ? first : Math.min(first, archived.getMin()), findings);
            if (archived != null) {
                endsEarly |= gone(split, archived.getMax() + 1, first, findings);
            }
        }
        boolean anyDeleted = !findings.isEmpty() || partitions.values().stream().anyMatch(held -> held.first() > 0);
        // A table's count includes the start and the end of its load, which only an archive has.
        long signals = feed instanceof Table && counts.fromArchive == 0 ? 2 : 0;
        long lacking = anyDeleted ? past.inputs(feed) - counts.arrivals - signals : 0;
        boolean cannotCount = past.inputs(feed) == 0 && target.mayHoldRows();
        Optional<String> beyond = target.beyond(feed, counts);
        if (lacking <= 0
                && beyond.isEmpty()
                && !(cannotCount
                        && !past.exists()
                        && (endsEarly || (!findings.isEmpty() && !target.hasTimesOf(feed))))) {
            return Optional.empty();
        }
        if (lacking > 0) {
            findings.add(0, lacking(feed, lacking));
        }
        beyond.ifPresent(findings::add);
        return Optional.of(String.join("; ", findings));
    }

    /** Whether the archive has, of a table's latest load, all the offsets that its topic has lost. */
    boolean hasArchivedStart(Table table, Map<String, ReplayableLog.Held> partitions, InputCounts counts) {
        // Offsets can have holes of their own, and only the state's count tells those from a loss.
        boolean hasAllThatWasRead = past.inputs(table) > 0 && counts.arrivals >= past.inputs(table);
        return partitions.entrySet().stream().allMatch(partition -> {
            long first = partition.getValue().first();
            LongSummaryStatistics archived = counts.archivedOffsets.get(partition.getKey());
            return first == 0
                    || (hasAllThatWasRead
                            && past.offsets(table).getOrDefault(partition.getKey(), 0L) >= first
                            && counts.fromArchive > 0)
                    || (archived != null && archived.getMin() == 0 && archived.getMax() + 1 >= first);
        });
    }

    Optional<String> ofArchive(Feed feed, InputCounts counts) {
        List<String> findings = new ArrayList<>();
        if (counts.arrivals < past.inputs(feed)) {
            findings.add(lacking(feed, past.inputs(feed) - counts.arrivals));
        } else if (counts.arrivals == 0 && !past.exists() && target.mayHoldRows()) {
            findings.add("nothing of it is kept anywhere");
        }
        target.beyond(feed, counts).ifPresent(findings::add);
        return findings.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", findings));
    }

    /** Describes any gap in a Delta table's history. The counts are those of the table's newest version. */
    Optional<String> ofDelta(Feed feed, VersionedTable from, InputCounts counts, Plan plan) {
        if (!from.startsWithSnapshot()) {
            long earliestVersion = from.earliestReplayableVersion();
            // If reading starts at a time, its version is not known here, so version 0 is assumed.
            return Optional.of("its versions before %d have been vacuumed".formatted(earliestVersion))
                    .filter(words -> earliestVersion > from.startingVersion().orElse(0));
        } else if (feed instanceof Table) {
            return ofSnapshot(feed, plan);
        }
        return counts.given < past.inputs(feed)
                ? Optional.of(lacking(feed, past.inputs(feed) - counts.given))
                : target.beyond(feed, counts);
    }

    /** Describes any gap for a feed of which only a snapshot of the present rows is available. */
    Optional<String> ofSnapshot(Feed feed, Plan plan) {
        boolean needsVersions = feed instanceof Table table && plan.reads(table, JoinForm.Temporal.class);
        if (!target.mayHoldRows() || (feed instanceof Table && !needsVersions)) {
            return Optional.empty();
        }
        return Optional.of(
                feed instanceof Table
                        ? "a new snapshot lacks the earlier versions of its rows, which the temporal join needs"
                        : "a new snapshot lacks the rows that were deleted, and has the others as they are now");
    }

    private String lacking(Feed feed, long rows) {
        String verb = rows == 1 ? "is" : "are";
        return String.format(
                Locale.ROOT, "%,d of the %,d inputs that it has had %s gone", rows, past.inputs(feed), verb);
    }

    private static boolean gone(String split, long from, long to, List<String> findings) {
        return from < to && findings.add("%s no longer has the offsets %d to %d".formatted(split, from, to - 1));
    }
}
