package dev.tenon.tools.sink;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.file.FileSink;
import dev.tenon.engine.Output;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The files in which a run keeps the output that no sink takes. Each is made when it has a first row, and has the time
 * in its name, so that no run writes over what another has kept.
 */
public final class RunFiles implements AutoCloseable {
    private record Open(Path path, FileSink sink) {}

    private final Path pipelineFile;
    private final String prefix;
    private final Consumer<Throwable> onBroken;
    private final Map<String, Open> files = new HashMap<>();
    private @Nullable Path temporaryFolder;

    /** {@code onBroken} is told when a file cannot be written, which no retry mends. */
    public RunFiles(Path pipelineFile, String pipeline, Consumer<Throwable> onBroken) {
        this.onBroken = onBroken;
        this.pipelineFile = pipelineFile;
        prefix = pipeline + "."
                + Instant.now().truncatedTo(ChronoUnit.SECONDS).toString().replaceAll("[-:]", "");
    }

    /** Appends to the file of this name, and returns its path. */
    synchronized Path write(String name, long sequence, List<Output> outputs) {
        try {
            Open file = files.computeIfAbsent(name, this::open);
            file.sink().send(sequence, outputs).join();
            return file.path();
        } catch (RuntimeException unwritable) {
            onBroken.accept(unwritable);
            throw unwritable;
        }
    }

    private Open open(String name) {
        Path path = create(name);
        return new Open(path, FileSink.append(path.toString(), List.of()));
    }

    private Path create(String name) {
        try {
            return createIn(besidePipeline(), name);
        } catch (IOException readOnly) {
            try {
                if (temporaryFolder == null) {
                    temporaryFolder = Files.createTempDirectory("tenon-");
                }
                return createIn(temporaryFolder, name);
            } catch (IOException neither) {
                throw new UncheckedIOException(
                        "rows that have no sink cannot be kept, as neither the folder of %s nor the temporary folder can be written\n  name files for them with --late FILE and --rejected FILE"
                                .formatted(pipelineFile),
                        neither);
            }
        }
    }

    private Path besidePipeline() throws IOException {
        Path parent = requireNonNull(pipelineFile.toAbsolutePath().getParent());
        if (!Files.isRegularFile(pipelineFile) || parent.equals(Path.of("/dev"))) {
            throw new IOException("a pipeline that is read from a pipe has no folder");
        }
        return Files.createDirectories(pipelineFile.resolveSibling(".tenon"));
    }

    private Path createIn(Path folder, String name) throws IOException {
        FileAttribute<?>[] ownerOnly =
                folder.getFileSystem().supportedFileAttributeViews().contains("posix")
                        ? new FileAttribute<?>[] {
                            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))
                        }
                        : new FileAttribute<?>[0];
        for (int attempt = 1; ; attempt++) {
            try {
                return Files.createFile(
                        folder.resolve(prefix + (attempt == 1 ? "" : "-" + attempt) + "." + name + ".jsonl"),
                        ownerOnly);
            } catch (FileAlreadyExistsException taken) {
                // Another run began in the same second.
            }
        }
    }

    @Override
    public synchronized void close() {
        files.values().forEach(file -> file.sink().close());
    }
}
