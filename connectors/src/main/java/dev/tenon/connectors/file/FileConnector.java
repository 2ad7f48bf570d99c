package dev.tenon.connectors.file;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.FileKind;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.connector.Check;
import dev.tenon.engine.connector.ReadableSink;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SinkConnector;
import dev.tenon.engine.connector.SinkSetup;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.state.Clock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Files as sources and sinks. A file ends, so the commands read it themselves and need no reader thread. */
public final class FileConnector extends FileKind implements SourceConnector<From.File>, SinkConnector<To.File> {
    /** Late and rejected rows may go to one file, and then share its writer. */
    private final Map<String, SinkWriter> sideWriters = new HashMap<>();

    @Override
    public List<SourceReader> readers(Map<Feed, From.File> feeds, ReaderSetup setup) {
        return List.of();
    }

    @Override
    public List<Check> checks(Map<Feed, From.File> feeds, Check.Context context) {
        List<Check> checks = new ArrayList<>();
        feeds.forEach((feed, file) -> {
            if (!file.path().equals("-")) {
                checks.add(new Check(feed.name() + ": " + file.path(), () -> inputProblems(feed, file.path())));
            }
        });
        return checks;
    }

    private static List<String> inputProblems(Feed feed, String path) {
        // Opening a pipe would wait for its writer, and consume rows.
        if (!FileSet.isPipe(path)) {
            FileFeed.tryEach(feed, path);
        }
        return List.of();
    }

    @Override
    public SinkWriter writer(To.File to, SinkSetup setup) {
        return setup.role() == null ? open(to, setup) : sideWriters.computeIfAbsent(to.path(), path -> open(to, setup));
    }

    private static SinkWriter open(To.File to, SinkSetup setup) {
        if (setup.role() == SideSink.Role.ARCHIVE || setup.keep() != null) {
            return new RollingFile(to.path(), setup.keep(), Clock.SYSTEM, setup.onBroken());
        }
        FileSink file = setup.appends()
                ? FileSink.append(to.path(), setup.columns())
                : FileSink.create(to.path(), setup.columns());
        return file.reportingTo(setup.onBroken());
    }

    @Override
    public List<Check> checks(To.File to, Pipeline pipeline, SideSink.@Nullable Role role) {
        String subject = (role == null ? "output" : role.key()) + ": " + to.path();
        return List.of(new Check(subject, () -> outputProblems(Path.of(to.path()))));
    }

    @Override
    public Optional<ReadableSink> readBack(To.File to, boolean isArchive) {
        return Optional.of(new FileOutput(to.path(), isArchive));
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
