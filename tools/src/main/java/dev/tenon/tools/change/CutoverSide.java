package dev.tenon.tools.change;

import dev.tenon.core.time.Times;
import dev.tenon.engine.change.Journal;
import dev.tenon.engine.change.OutputSpans;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.Store;
import dev.tenon.state.header.Header;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.PipelineFiles;
import java.util.List;
import java.util.OptionalLong;

/** One of the two pipelines of a cutover, with access to its stored state. */
record CutoverSide(PipelineFiles.Named named, Store store) {
    String name() {
        return named.name();
    }

    /** Returns the headers of the pipeline's own store and of its shards. The list is empty if it has never run. */
    List<Header> headers() {
        return new StateAccess(store).readEach(Transaction::header);
    }

    long latestResult() {
        return headers().stream().mapToLong(OutputSpans::latestResult).reduce(Times.BEGINNING, Math::max);
    }

    boolean isAlreadyFrom(long timeMicros, boolean sends) {
        return headers().stream().allMatch(header -> OutputSpans.of(header).isAlreadyFrom(timeMicros, sends));
    }

    /** Whether it has already sent or withheld a result that it would now have to treat otherwise. */
    boolean isTooLateFor(long timeMicros, boolean sends) {
        return latestResult() >= timeMicros && !isAlreadyFrom(timeMicros, sends);
    }

    /** The time of its last switch, if that took its results over from another pipeline. */
    OptionalLong tookOverAt() {
        return headers().stream()
                .findFirst()
                .map(header -> OutputSpans.of(header).switches().lastEntry())
                .filter(last -> last.getValue() && last.getKey() != Times.BEGINNING)
                .map(last -> OptionalLong.of(last.getKey()))
                .orElse(OptionalLong.empty());
    }

    /** Starts or stops sending results at this event time. Returns false if the pipeline had already passed it. */
    boolean switchAt(long timeMicros, boolean sends, String entry) {
        if (headers().isEmpty()) {
            Engines.forReading(named.pipeline().orElseThrow(), store).open();
        }
        StateAccess records = new StateAccess(store);
        List<Boolean> inTime = records.amendEach(transaction -> {
            Header header = transaction.header();
            boolean isInTime = OutputSpans.latestResult(header) < timeMicros
                    || OutputSpans.of(header).isAlreadyFrom(timeMicros, sends);
            OutputSpans.set(header, timeMicros, sends);
            return isInTime;
        });
        records.amend(transaction -> {
            Journal.add(transaction, Journal.Kind.CUTOVER, List.of(entry));
            return true;
        });
        return !inTime.contains(false);
    }
}
