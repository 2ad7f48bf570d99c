package dev.tenon.delta;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.state.Store;
import java.util.Map;
import java.util.OptionalLong;

/** Checks, before a pipeline starts, that its Delta tables' history fits its state, so each row is written once. */
final class DeltaHistory {
    private DeltaHistory() {}

    /** See {@link SinkConnector#checkState}. A run over files may add the results of other files to the table. */
    static void check(DeltaTo to, Pipeline pipeline, Store store, boolean rereadsInput, OptionalLong input) {
        DeltaTables.Written written = checkNotAhead(pipeline, store, to);
        if (rereadsInput && !written.committedOutboxes().isEmpty() && wouldAddToRowsOfAnother(pipeline, store, to)) {
            throw new DeltaError("""
                    %s holds results of another state of %s, which this new state could write a second time
                      if that state is elsewhere, name its place; or give to.delta another path
                      to add to the table all the same: tenon reset PIPELINE --yes; to rebuild it: tenon refresh PIPELINE""".formatted(to.path(), pipeline.name()));
        }
        if (input.isPresent()
                && written.inputs().contains(input.getAsLong())
                && wouldAddToRowsOfAnother(pipeline, store, to)) {
            throw new DeltaError("""
                    %s holds results that an earlier run of %s made of these very files, which would be there twice
                      to write them anew, empty or remove the table; or give to.delta another path""".formatted(to.path(), pipeline.name()));
        }
    }

    /**
     * Fails if the table has later output batches than the state. The table is read first, because a running replica
     * always adds a batch to the state before the table.
     */
    private static DeltaTables.Written checkNotAhead(Pipeline pipeline, Store store, DeltaTo to) {
        DeltaTables.Written written = DeltaTables.load().written(to.path(), pipeline.name());
        for (Map.Entry<Long, Long> made :
                new StateHistory(pipeline, store).lastBatches().entrySet()) {
            if (written.lastBatches().getOrDefault(made.getKey(), 0L) > made.getValue()) {
                throw new DeltaError("""
                        %s has later output of %s than its state knows of, so the state is an old copy, and new output would be dropped as a repeat
                          put the newest state back; or start afresh with tenon refresh, which rebuilds the table, or tenon reset, which adds to it""".formatted(to.path(), pipeline.name()));
            }
        }
        return written;
    }

    private static boolean wouldAddToRowsOfAnother(Pipeline pipeline, Store store, DeltaTo to) {
        return !new StateHistory(pipeline, store).hasMadeOutput()
                && !StateHistory.wasReset(store)
                && DeltaTables.load().hasRows(to.path());
    }
}
