package dev.tenon.functions.rebuild;

import dev.tenon.functions.compare.Differences;
import dev.tenon.functions.compare.Rows;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.To;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Where a pipeline's results go, as a refresh replaces them. */
record Target(Pipeline pipeline) {

    /** Such as /dev/stdout, which keeps nothing. */
    static boolean isDevice(To to) {
        return to instanceof To.File file
                && Files.exists(Path.of(file.path()))
                && !Files.isRegularFile(Path.of(file.path()));
    }

    String name() {
        return Rows.of(pipeline.to())
                .map(Rows::toString)
                .orElse(pipeline.to() instanceof To.CloudEvents ? "K_SINK" : "standard output");
    }

    /** What its readers see meanwhile. */
    String plan(Coverage held) {
        if (file().isPresent()) {
            return "%s has %s, which readers see until the new ones are complete; then the file is written anew"
                    .formatted(name(), Differences.rows(held.rows().orElse(0)));
        }
        return "%s cannot be cleared: readers get every result again, under its old id, and none is taken back"
                .formatted(name());
    }

    /** The place that a refresh writes to. */
    To draft() {
        return file().<To>map(path -> new To.File(draft(path).toString())).orElse(pipeline.to());
    }

    /** Copies, since a process that holds the file open would go on writing to one that had been replaced. */
    void finish() throws IOException {
        if (file().isPresent()) {
            Path path = file().get();
            try (OutputStream out = Files.newOutputStream(path)) {
                Files.copy(draft(path), out);
            }
            Files.delete(draft(path));
        }
    }

    /** A place of the same format, if it can be, in another folder. */
    To.File scratchIn(Path folder) {
        return new To.File(folder.resolve(
                        file().map(path -> String.valueOf(path.getFileName())).orElse(pipeline.name() + ".jsonl"))
                .toString());
    }

    private Optional<Path> file() {
        return pipeline.to() instanceof To.File file && !isDevice(file)
                ? Optional.of(Path.of(file.path()))
                : Optional.empty();
    }

    private static Path draft(Path file) {
        return file.resolveSibling(".refresh-" + file.getFileName());
    }
}
