package dev.tenon.tools.check;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import dev.tenon.engine.SourceCheckpoints;
import dev.tenon.engine.Status;
import dev.tenon.engine.connector.Check;
import dev.tenon.state.Clock;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.Refusal;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.wiring.Connectors;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.FileFeedReader;
import dev.tenon.tools.wiring.Sources;
import dev.tenon.tools.wiring.StateLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Builds a check for everything that a pipeline connects to: its state, its feeds and its sinks. */
final class Checks {
    private Checks() {}

    static List<Check> of(Pipeline pipeline, StateLocation state, Consumer<String> warnings) {
        List<Check> checks = new ArrayList<>();
        if (state.isLasting()) {
            checks.add(new Check(
                    (state.isRedis() ? "state: Redis at " : "state: ") + state, () -> stateProblems(pipeline, state)));
        }
        Check.Context context = new Check.Context(
                pipeline, feed -> stored(pipeline, feed, state), lease -> checkpoint(pipeline, lease, state), warnings);
        Sources sources = Sources.of(pipeline);
        checks.addAll(sources.ofKind(SourceKind.DATABASE).ask((connector, feeds) -> connector.checks(feeds, context)));
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() instanceof From.File file && !file.path().equals("-")) {
                checks.add(new Check(feed.name() + ": " + file.path(), () -> inputProblems(feed, file)));
            }
        }
        checks.addAll(sources.where(kind -> kind != SourceKind.DATABASE)
                .ask((connector, feeds) -> connector.checks(feeds, context)));
        checks.addAll(ofSink(pipeline, pipeline.to(), null));
        pipeline.sides().forEach((role, side) -> checks.addAll(ofSink(pipeline, side.to(), role)));
        return checks;
    }

    private static List<Check> ofSink(Pipeline pipeline, To to, SideSink.@Nullable Role role) {
        if (to instanceof To.File file) {
            return List.of(new Check(
                    (role == null ? "output" : role.key()) + ": " + file.path(),
                    () -> outputProblems(Path.of(file.path()))));
        }
        return Connectors.sink(to.connector())
                .map(connector -> connector.checks(to, pipeline, role))
                .orElse(List.of());
    }

    private static Map<String, String> checkpoint(Pipeline pipeline, String lease, StateLocation state) {
        try (Stores stores = state.connect()) {
            return SourceCheckpoints.of(stores.of(pipeline.name()), lease);
        } catch (Refusal | Failure outOfReach) {
            return Map.of();
        }
    }

    private static List<String> stateProblems(Pipeline pipeline, StateLocation state) {
        try (Stores stores = state.connect()) {
            stores.check();
            String stopped = Engines.forReading(pipeline, stores.of(pipeline.name()))
                    .status()
                    .stopped();
            return stopped == null ? List.of() : List.of(pipeline.name() + " has stopped: " + stopped);
        }
    }

    /**
     * Returns the feed's stored status. Unreachable state has its own check, so the feed is then checked as for a first
     * start.
     */
    private static Status.FeedStatus stored(Pipeline pipeline, Feed feed, StateLocation state) {
        try (Stores stores = state.connect()) {
            return stored(pipeline, feed, stores);
        } catch (Refusal | Failure outOfReach) {
            return stored(pipeline, feed, new MemoryStores(Clock.SYSTEM));
        }
    }

    private static Status.FeedStatus stored(Pipeline pipeline, Feed feed, Stores stores) {
        return Engines.forReading(pipeline, stores.of(pipeline.name())).status().feed(feed);
    }

    private static List<String> inputProblems(Feed feed, From.File file) {
        Path path = Path.of(file.path());
        // Opening a pipe would wait for its writer, and consume rows.
        boolean isPipe = Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
        if (!isPipe) {
            FileFeedReader.tryEach(feed, file.path());
        }
        return List.of();
    }

    private static List<String> outputProblems(Path file) {
        if (Files.isDirectory(file)) {
            return List.of("it is a folder: give to.file the path of a file");
        }
        Path nearest = file.toAbsolutePath();
        while (!Files.exists(nearest)) {
            nearest = requireNonNull(nearest.getParent());
        }
        boolean isInTheWay = !Files.exists(file) && !Files.isDirectory(nearest);
        return Files.isWritable(nearest) && !isInTheWay
                ? List.of()
                : List.of("cannot write to " + nearest + ": check its permissions, or give to.file another path");
    }
}
