package dev.tenon.tools.why;

import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.measure.Outcome;
import dev.tenon.engine.measure.RecentOutcomes;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the input history from the state's record of recent outcomes, for a pipeline without an archive. The record has
 * each row that arrived, each stored row that such a row met, and what each lookup found. So a row that arrived while
 * the record was complete can be fully explained, however old its partners are.
 */
final class RecentInputHistory implements InputHistory {
    private record Place(int join, Side side, long id) {}

    private final List<RecentOutcomes.Entry> entries;
    private final Map<Place, RecentOutcomes.Entry> atJoins = new LinkedHashMap<>();
    private final long wholeAfter;

    RecentInputHistory(List<RecentOutcomes> shards) {
        entries = shards.stream()
                .flatMap(shard -> shard.entries().stream())
                .sorted(Comparator.comparingLong(RecentOutcomes.Entry::atMicros))
                .toList();
        wholeAfter = shards.stream()
                .mapToLong(RecentOutcomes::wholeAfterMicros)
                .max()
                .orElseThrow();
        for (RecentOutcomes.Entry entry : entries) {
            if (entry.outcome() instanceof Outcome.AtJoin at) {
                atJoins.put(new Place(at.join(), at.side(), at.row().id()), entry);
            }
        }
    }

    @Override
    public void rows(Source source, RowSearch search, Consumer<RecordedRow> found) {
        for (RecentOutcomes.Entry entry : entries) {
            if (entry.outcome() instanceof Outcome.Arrived row
                    && row.input().feed().name().equals(source.name())
                    && search.takes(row.input())) {
                found.accept(new RecordedRow(
                        row.input(),
                        row.origin(),
                        row.lateAt(),
                        row.reason(),
                        OptionalLong.of(entry.atMicros()),
                        row.id(),
                        entry.atMicros() <= wholeAfter));
            }
        }
    }

    @Override
    public void changes(Table table, ObjLongConsumer<Input> changes) {
        // A table's changes are not recorded, only what each lookup found.
    }

    @Override
    public boolean isWhole() {
        return wholeAfter == Times.BEGINNING;
    }

    @Override
    public List<String> remarks() {
        if (isWhole()) {
            return List.of();
        }
        String record = wholeAfter == Times.END
                ? "the state has no record of what became of the latest rows: an earlier release took them, or the record has expired, or all input has ended. Only"
                : "the state's record of recent outcomes is whole only after %s by the clock. Of the time before, only what it still has,"
                        .formatted(Phrases.time(Times.windowStart(wholeAfter + 999_999, 1_000_000)));
        return List.of(
                "There is no archive to read, and " + record
                        + " the rows that a join keeps and the latest late and rejected ones can be known. To know all, give the pipeline an archive.");
    }

    /** The rows that have been on one side of a join. */
    List<RowAtJoin> rowsAt(int join, Side side) {
        return atJoins.entrySet().stream()
                .filter(each -> each.getKey().join() == join && each.getKey().side() == side)
                .map(Map.Entry::getValue)
                .map(entry -> RowAtJoin.past(((Outcome.AtJoin) entry.outcome()).row(), entry.atMicros()))
                .toList();
    }

    /** Returns the last thing that happened to a row at a join, or null if nothing is recorded. */
    @Nullable
    Outcome of(int join, Side side, Row row) {
        RecentOutcomes.Entry entry = atJoins.get(new Place(join, side, row.id()));
        return entry == null ? null : entry.outcome();
    }
}
