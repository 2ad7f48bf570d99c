package dev.tenon.delta;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import dev.tenon.engine.connector.Check;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkConnector;
import dev.tenon.engine.connector.SinkSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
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
        return DeltaTables.load().readers(feeds, setup);
    }

    @Override
    public List<Check> checks(Map<Feed, DeltaFrom> feeds, Check.Context context) {
        List<Check> checks = new ArrayList<>();
        feeds.forEach((feed, from) -> checks.add(new Check(
                feed.name() + ": " + from.label(),
                () -> DeltaTables.load().problems(feed, from, context.stored().apply(feed)))));
        return checks;
    }

    @Override
    public SinkWriter writer(DeltaTo to, SinkSetup setup) {
        DeltaTables.Target target = target(to, setup.pipeline(), setup.role()).madeOf(setup.inputDigest());
        return DeltaTables.load().sink(target, setup.isTrial(), setup.warn(), setup.onBroken());
    }

    @Override
    public List<Check> checks(DeltaTo to, Pipeline pipeline, SideSink.@Nullable Role role) {
        return List.of(new Check(
                (role == null ? "output" : role.key()) + ": the Delta table " + to.path(),
                () -> DeltaTables.load().problems(target(to, pipeline, role))));
    }

    @Override
    public void checkState(DeltaTo to, Pipeline pipeline, Store store, boolean rereadsInput, OptionalLong inputDigest) {
        DeltaHistory.check(to, pipeline, store, rereadsInput, inputDigest);
    }

    @Override
    public Optional<To> locate(String address) {
        return Optional.<To>of(new DeltaTo(address, List.of(), Duration.ZERO))
                .filter(table -> !address.contains("://") && Files.isDirectory(Path.of(address, "_delta_log")));
    }

    private static DeltaTables.Target target(DeltaTo to, Pipeline pipeline, SideSink.@Nullable Role role) {
        return role == null ? DeltaTables.Target.ofResults(pipeline, to) : SideColumns.target(pipeline, role, to);
    }
}
