package dev.tenon.tools.rebuild;

import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.archive.Archiver;
import dev.tenon.engine.connector.ReplayableLog;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.state.Clock;
import dev.tenon.tools.cli.ProgressMeter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Adds what a feed's topic holds to what the archive has of it, and judges whether the two are all of its past. */
final class TopicHistory {
    private final Feed feed;
    private final ReplayableLog from;
    private final SortedInputs inputs;
    private final StateHistory past;
    private final ReplayableLog.LogScan topic;
    private final Map<String, Long> furthest;
    private final boolean isRehearsal;
    private final Archiver archiver = new Archiver();
    private final List<Input> closing = new ArrayList<>();
    private final List<String> findings = new ArrayList<>();
    private @Nullable String unreadable;

    /**
     * Scans the topic for the offsets that it still holds.
     *
     * @param inputs the inputs to add to, which hold the archive's records already
     * @param isRehearsal whether to read no further than the pipeline has
     */
    TopicHistory(Feed feed, ReplayableLog from, SortedInputs inputs, StateHistory past, boolean isRehearsal) {
        this.feed = feed;
        this.from = from;
        this.inputs = inputs;
        this.past = past;
        this.topic = from.scan(false);
        this.furthest = past.furthest(feed);
        this.isRehearsal = isRehearsal;
    }

    /** The outcome of reading the topic. The {@code closing} inputs follow the last record. */
    record Read(InputCounts counts, List<Input> closing, Optional<String> gap) {}

    Read read(HistoryGaps gaps, Plan plan, ProgressMeter meter) {
        if (feed instanceof Table table) {
            return readTable(table, gaps, plan, meter);
        }
        addRecords(Times.BEGINNING, meter);
        InputCounts counts = inputs.count(furthest);
        return new Read(counts, closing, gaps.ofTopic(feed, topic.held(), counts));
    }

    /**
     * Reads a table's topic. If it holds the whole table, it is a new load after those of the archive, and deletes the
     * rows that it no longer has. Otherwise it must continue where the archive ends.
     */
    private Read readTable(Table table, HistoryGaps gaps, Plan plan, ProgressMeter meter) {
        ReplayableLog.TableContent held = topic.contentOf(table, past.facts(table));
        boolean isWhole = held.isWhole();
        boolean isNewLoad = !inputs.loads().isEmpty() && isWhole && !isRehearsal;
        if (!inputs.loads().isEmpty() && !isNewLoad) {
            Map<String, Long> archived = inputs.count(furthest).archivedEnds();
            Optional<String> otherLog = held.otherLogThan(archived);
            isNewLoad = otherLog.isPresent();
            if (!isNewLoad && !isRehearsal) {
                held.lostTombstonesAfter(archived).ifPresent(findings::add);
            }
        }
        long loadMicros = inputs.loads().latestMicros();
        if (isNewLoad) {
            loadMicros = Math.max(Clock.SYSTEM.nowMicros(), loadMicros + 1);
            add(signal(table, new TableChange.LoadBegins(1, OptionalLong.empty(), false)), loadMicros, loadMicros);
        }
        addRecords(loadMicros, meter);
        // The end of the load is added as a record, so that the archive has every input that the new state counts.
        add(signal(table, TableChange.LoadEnds.ANY), Clock.SYSTEM.nowMicros(), loadMicros);
        closing.addAll(held.facts());
        InputCounts counts = inputs.count(furthest);
        if (!isWhole || plan.reads(table, JoinForm.Temporal.class)) {
            gaps.ofTopic(table, topic.held(), counts)
                    .or(() -> held.lostStart().filter(lost -> !gaps.hasArchivedStart(table, topic.held(), counts)))
                    .ifPresent(findings::add);
        }
        Optional.ofNullable(unreadable).ifPresent(findings::add);
        return new Read(
                counts, closing, findings.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", findings)));
    }

    private void addRecords(long loadMicros, ProgressMeter meter) {
        long now = Clock.SYSTEM.nowMicros();
        topic.inputs(feed, this::end, (input, micros) -> {
            meter.step();
            if (input instanceof Input.Skipped) {
                return;
            }
            if (unreadable == null && input instanceof Input.Unreadable bad && bad.isChange()) {
                unreadable = "its change %s cannot be read: %s"
                        .formatted(bad.origin().id(), bad.reason());
            }
            add(input, micros > 0 ? micros : now, loadMicros);
        });
        topic.held()
                .forEach((split, held) ->
                        closing.add(new Input.Advance(feed, new Split(split, false), end(split, held))));
    }

    private void add(Input input, long arrivedMicros, long loadMicros) {
        String reason = input instanceof Input.Unreadable bad ? bad.reason() : null;
        inputs.add(archiver.of(input, arrivedMicros, OptionalLong.empty(), reason, loadMicros), false);
    }

    private long end(String split, ReplayableLog.Held held) {
        return isRehearsal && !furthest.isEmpty() ? Math.min(held.end(), furthest.getOrDefault(split, 0L)) : held.end();
    }

    private Input signal(Table table, TableChange change) {
        return new Input.Change(table, new Origin.Event(from.connector(), from.identity()), change);
    }
}
