package dev.tenon.delta;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import dev.tenon.delta.kernel.DeltaReader;
import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.delta.kernel.StagingSink;
import dev.tenon.engine.connector.Check;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkConnector;
import dev.tenon.engine.connector.SinkSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.state.Store;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The Delta source and sink, configured as {@code delta: {path: lake/orders}}. */
public final class DeltaConnector implements SourceConnector<DeltaFrom>, SinkConnector<DeltaTo> {
    @Override
    public SourceKind kind() {
        return SourceKind.VERSIONED_TABLE;
    }

    @Override
    public From parseFrom(Setting settings) {
        return DeltaSettings.from(settings);
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        return DeltaSettings.to(settings, plan);
    }

    @Override
    public Optional<String> standIn(String key, String variable) {
        return key.equals("commit-every") ? Optional.of("1h") : Optional.empty();
    }

    @Override
    public boolean isSharedFolder(String key) {
        return key.equals("path");
    }

    @Override
    public List<SourceReader> readers(Map<Feed, DeltaFrom> feeds, ReaderSetup setup) {
        return DeltaReader.readers(feeds, setup);
    }

    @Override
    public List<Check> checks(Map<Feed, DeltaFrom> feeds, Check.Context context) {
        List<Check> checks = new ArrayList<>();
        feeds.forEach((feed, from) -> checks.add(new Check(
                feed.name() + ": " + from.label(),
                () -> DeltaTables.problems(feed, from, context.stored().apply(feed)))));
        return checks;
    }

    @Override
    public SinkWriter writer(DeltaTo to, SinkSetup setup) {
        DeltaTables.Target target = DeltaTables.Target.of(setup.pipeline(), setup.role(), to, setup.inputDigest());
        return new StagingSink(target, setup.isTrial(), setup.warn(), setup.onBroken());
    }

    @Override
    public List<Check> checks(DeltaTo to, Pipeline pipeline, SideSink.@Nullable Role role) {
        return List.of(new Check(
                (role == null ? "output" : role.key()) + ": the Delta table " + to.path(),
                () -> DeltaTables.problems(DeltaTables.Target.of(pipeline, role, to, OptionalLong.empty()))));
    }

    /** Checks that the table's history fits the state, so that each row is written once. A run may add other files' results. */
    @Override
    public void checkState(DeltaTo to, Pipeline pipeline, Store store, boolean rereadsInput, OptionalLong input) {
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

    @Override
    public Optional<To> locate(String address) {
        return Optional.<To>of(new DeltaTo(address, List.of(), Duration.ZERO))
                .filter(table -> !address.contains("://") && Files.isDirectory(Path.of(address, "_delta_log")));
    }

    /**
     * Fails if the table has later output batches than the state. The table is read first, because a running replica
     * always adds a batch to the state before the table.
     */
    private static DeltaTables.Written checkNotAhead(Pipeline pipeline, Store store, DeltaTo to) {
        DeltaTables.Written written = DeltaTables.written(to.path(), pipeline.name());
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
                && DeltaTables.hasRows(to.path());
    }
}
