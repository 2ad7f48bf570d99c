package dev.tenon.tools.rebuild;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.file.FileFeed;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.ProgressMeter;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.Sources;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * The position to which a reset rewinds one feed.
 *
 * @param offsets for each split the next offset to read; a split that is left out starts anew
 * @param isPossible false for what was pushed to the pipeline, and cannot be asked for again
 */
record ResetPosition(Feed feed, Map<Split, Long> offsets, String words, boolean isPossible) {

    /** Finds a feed's position. A table is needed whole, so it goes to its start, and no split moves forward. */
    static ResetPosition of(Feed feed, Sources sources, OptionalLong toMicros, StateHistory past, Terminal terminal) {
        From from = sources.from(feed);
        String path = sources.files().get(feed);
        OptionalLong time = feed instanceof Source ? toMicros : OptionalLong.empty();
        Map<String, Long> before = past.offsets(feed);
        boolean isTable = from != null && from.kind().isTable();
        if (from instanceof ReplayableLog topic) {
            return ofTopic(feed, topic, time, before, terminal);
        } else if (time.isPresent() && path != null && !path.equals("-")) {
            return ofFile(feed, path, time.getAsLong(), before);
        } else if (time.isPresent() && (isTable || !before.isEmpty())) {
            throw Failure.wrongCall("%s can only go back to its start: leave --to out%s"
                    .formatted(feed.name(), isTable ? "" : ", or name its file with --input " + feed.name() + "=FILE"));
        } else if (from != null && from.kind() == SourceKind.DATABASE) {
            return new ResetPosition(
                    feed, Map.of(), "from a new snapshot; its place in the database's log is given up", true);
        } else if (from != null && from.kind() == SourceKind.EVENTS && before.isEmpty()) {
            return new ResetPosition(
                    feed,
                    Map.of(),
                    feed instanceof Table
                            ? "is empty, and rows wait for it, until its sender posts a new snapshot"
                            : "has no checkpoint: its events do not come again, so rows that are read again will not find them",
                    false);
        }
        return new ResetPosition(feed, Map.of(), "from its start", true);
    }

    private static ResetPosition ofTopic(
            Feed feed, ReplayableLog from, OptionalLong time, Map<String, Long> before, Terminal terminal) {
        ReplayableLog.LogScan topic = from.scan(time.isPresent());
        Map<String, Long> places = new TreeMap<>();
        topic.held().forEach((split, held) -> {
            long read = Math.min(held.end(), before.getOrDefault(split, held.end()));
            places.put(
                    split,
                    time.isEmpty()
                            ? Math.min(held.start(), Math.max(read, held.first()))
                            : Math.max(read, held.first()));
        });
        if (time.isPresent()) {
            try (ProgressMeter meter = new ProgressMeter(terminal, "reading " + from.description(), 0)) {
                topic.inputs(feed, (split, held) -> places.getOrDefault(split, 0L), (input, recordMicros) -> {
                    meter.step();
                    Origin.Offset at = requireNonNull(InputCounts.offsetOf(input));
                    if ((feed.time().isEmpty()
                                    ? recordMicros
                                    : input.eventTime().orElse(Times.BEGINNING))
                            >= time.getAsLong()) {
                        places.merge(at.split().name(), at.offset(), Math::min);
                    }
                });
            }
        }
        Map<Split, Long> offsets = new LinkedHashMap<>();
        List<String> words = new ArrayList<>();
        places.forEach((split, offset) -> {
            offsets.put(new Split(split, false), offset);
            boolean isCut = offset > 0
                    && offset == requireNonNull(topic.held().get(split)).first();
            words.add("%s from offset %d%s, not %d"
                    .formatted(
                            split,
                            offset,
                            isCut ? " (the earlier ones are gone)" : "",
                            before.getOrDefault(split, 0L)));
        });
        return new ResetPosition(feed, offsets, words.isEmpty() ? "from its start" : String.join("; ", words), true);
    }

    private static ResetPosition ofFile(Feed feed, String path, long timeMicros, Map<String, Long> before) {
        if (feed.time().isEmpty()) {
            throw Failure.wrongCall("%s has no time for --to to go by: leave --to out".formatted(feed.name()));
        }
        try (FileFeed reader = FileFeed.open(feed, path)) {
            long line = before.getOrDefault(reader.split().name(), Long.MAX_VALUE);
            long end = 1;
            for (Input input = reader.next(); input != null && end < line; input = reader.next()) {
                long at = requireNonNull(InputCounts.offsetOf(input)).offset();
                end = at + 1;
                if (input.eventTime().orElse(Times.BEGINNING) >= timeMicros) {
                    line = Math.min(line, at);
                }
            }
            line = Math.min(line, end);
            return new ResetPosition(
                    feed, Map.of(reader.split(), line), "from line %d of %s".formatted(line, path), true);
        }
    }
}
