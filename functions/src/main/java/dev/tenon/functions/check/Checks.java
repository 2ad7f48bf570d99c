package dev.tenon.functions.check;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.socket.SocketFrom;
import dev.tenon.connectors.socket.SocketReader;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.DeltaTables;
import dev.tenon.delta.DeltaTo;
import dev.tenon.engine.Clock;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.Status;
import dev.tenon.engine.store.Stores;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.sink.SideColumns;
import dev.tenon.functions.wiring.Engines;
import dev.tenon.functions.wiring.FileReader;
import dev.tenon.functions.wiring.StateLocation;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.To;
import dev.tenon.state.MemoryStores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** All that a pipeline connects to. */
final class Checks {
    private Checks() {}

    static List<Check> of(Pipeline pipeline, StateLocation state, Consumer<String> warnings) {
        List<Check> checks = new ArrayList<>();
        if (state.isLasting()) {
            checks.add(Check.of(
                    (state.isRedis() ? "state: Redis at " : "state: ") + state, () -> stateProblems(pipeline, state)));
        }
        checks.addAll(DatabaseChecks.of(pipeline, state));
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() instanceof From.File file && !file.path().equals("-")) {
                checks.add(Check.of(feed.name() + ": " + file.path(), () -> inputProblems(feed, file)));
            } else if (feed.from() instanceof DeltaFrom from) {
                checks.add(Check.of(
                        feed.name() + ": the Delta table " + from.path(),
                        () -> DeltaTables.load().problems(feed, from, stored(pipeline, feed, state))));
            } else if (feed.from() instanceof SocketFrom server) {
                checks.add(Check.of(feed.name() + ": " + server, () -> socketProblems(server)));
            }
        }
        checks.addAll(KafkaChecks.of(pipeline, feed -> stored(pipeline, feed, state), warnings));
        if (pipeline.to() instanceof To.File file) {
            checks.add(Check.of("output: " + file.path(), () -> outputProblems(Path.of(file.path()))));
        } else if (pipeline.to() instanceof DeltaTo to) {
            checks.add(Check.of(
                    "output: the Delta table " + to.path(),
                    () -> DeltaTables.load().problems(DeltaTables.Target.ofResults(pipeline, to))));
        }
        pipeline.sides().forEach((role, side) -> {
            if (side.to() instanceof To.File file) {
                checks.add(Check.of(role.key() + ": " + file.path(), () -> outputProblems(Path.of(file.path()))));
            } else if (side.to() instanceof DeltaTo to) {
                checks.add(Check.of(
                        role.key() + ": the Delta table " + to.path(),
                        () -> DeltaTables.load().problems(SideColumns.target(pipeline, role, to))));
            }
        });
        return checks;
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

    /** Redis has a check of its own, so without it a feed is checked as for a first start. */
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
        // To open a pipe would wait for its writer, and take rows from it.
        boolean isPipe = Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
        if (!isPipe) {
            FileReader.tryEach(feed, file.path());
        }
        return List.of();
    }

    private static List<String> socketProblems(SocketFrom server) {
        try {
            SocketReader.connect(server).close();
            return List.of();
        } catch (IOException refused) {
            return List.of("cannot connect (%s): start something that listens there, such as: nc -lk %d"
                    .formatted(refused.getMessage(), server.port()));
        }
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
