package dev.tenon.tools.rebuild;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.engine.connector.VersionedTable;
import dev.tenon.state.Refusal;
import dev.tenon.tools.archive.Archive;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

/**
 * How far back a source can be read again, judging by its first records alone. Only a refresh's plan finds gaps.
 *
 * @param whole whether the source itself still has all that it ever had
 * @param sourceMicros the event time from which a topic that has lost records is complete
 * @param archiveMicros when the oldest record in the archive arrived
 */
public record EarliestReplayPoint(
        String source, boolean whole, OptionalLong sourceMicros, OptionalLong archiveMicros, String words) {

    /** Returns the point for each source, without contacting the topics that {@code isInReach} rules out. */
    public static List<EarliestReplayPoint> of(Pipeline pipeline, Predicate<Source> isInReach) {
        OptionalLong archived = OptionalLong.empty();
        String archive = "";
        try {
            archived = Archive.of(pipeline).map(Archive::oldestArrival).orElse(archived);
            archive = archived.isEmpty()
                    ? ""
                    : "; the archive has what arrived since "
                            + Timestamps.print(archived.getAsLong() / 1_000_000 * 1_000_000);
        } catch (ConnectorError | Refusal unreadable) {
            archive = "; the archive cannot be read";
        }
        List<EarliestReplayPoint> all = new ArrayList<>();
        for (Source source : pipeline.sources()) {
            EarliestReplayPoint own = of(source, isInReach.test(source));
            all.add(new EarliestReplayPoint(own.source, own.whole, own.sourceMicros, archived, own.words + archive));
        }
        return all;
    }

    private static EarliestReplayPoint of(Source source, boolean isInReach) {
        if (source.from() instanceof ReplayableLog topic) {
            try {
                return isInReach ? ofTopic(source, topic) : without(source, false, "its topic is out of reach");
            } catch (ConnectorError trouble) {
                return without(source, false, "its topic is out of reach");
            }
        } else if (source.from() instanceof VersionedTable table) {
            try {
                long version = table.earliestReplayableVersion();
                return without(
                        source, version == 0, "its table's present rows, and its commits from version " + version);
            } catch (ConnectorError trouble) {
                return without(source, false, "its table cannot be read");
            }
        } else if (source.from() != null
                && source.from()
                        .localPath()
                        .filter(path -> Files.isRegularFile(Path.of(path)))
                        .isPresent()) {
            return without(source, true, "from the start of its file");
        }
        boolean isDatabase = source.comesFrom(SourceKind.DATABASE);
        return without(
                source, false, isDatabase ? "its table has only the present rows" : "not from the source itself");
    }

    private static EarliestReplayPoint ofTopic(Source source, ReplayableLog from) {
        ReplayableLog.LogScan topic = from.scan(false);
        if (topic.held().values().stream().allMatch(held -> held.first() == 0)) {
            return without(source, true, "from the start of its topic");
        }
        LongSummaryStatistics firsts = new LongSummaryStatistics();
        Set<Split> seen = new HashSet<>();
        topic.inputs(
                source,
                (split, held) -> held.first() == 0 ? 0 : held.start() + ReplayableLog.FIRST_FEW,
                (input, recordMicros) -> {
                    OptionalLong time = source.time().isEmpty() ? OptionalLong.of(recordMicros) : input.eventTime();
                    if (time.isPresent()
                            && seen.add(
                                    requireNonNull(InputCounts.offsetOf(input)).split())) {
                        firsts.accept(time.getAsLong());
                    }
                });
        if (seen.size()
                < topic.held().values().stream()
                        .filter(held -> held.first() > 0)
                        .count()) {
            return without(source, false, "its topic has lost all the rows of a partition");
        }
        return new EarliestReplayPoint(
                source.name(),
                false,
                OptionalLong.of(firsts.getMax()),
                OptionalLong.empty(),
                "from %s in its topic".formatted(Timestamps.print(firsts.getMax())));
    }

    private static EarliestReplayPoint without(Source source, boolean whole, String words) {
        return new EarliestReplayPoint(source.name(), whole, OptionalLong.empty(), OptionalLong.empty(), words);
    }
}
