package dev.tenon.tools.init;

import dev.tenon.connectors.file.FileEncoding;
import dev.tenon.connectors.file.FileError;
import dev.tenon.connectors.file.FileFeed;
import dev.tenon.connectors.file.FileSample;
import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.Sample;
import dev.tenon.formats.Decoders;
import dev.tenon.tools.cli.Failure;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/** A file as a sample, with the path by which the pipeline file reaches it. */
record SampleFile(Path file, String pathInPipeline, Charset encoding) implements Sample {
    private static final int SCANNED_RECORDS = 100_000;

    static SampleFile of(Path file, Path folder, Charset encoding) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw Failure.wrongCall(
                    Files.exists(file) || file.toString().equals("-")
                            ? file
                                    + " is not a plain file, which init reads more than once: save a sample to a file, and name that"
                            : file + ": there is no such file");
        }
        // Use real paths, because .. does not lead back through a symbolic link.
        Path real = file.toAbsolutePath().resolveSibling("").toRealPath().resolve(file.getFileName());
        Path base = folder.toRealPath();
        return new SampleFile(
                file,
                (file.isAbsolute() && !real.startsWith(base) ? file : base.relativize(real)).toString(),
                encoding);
    }

    private FileEncoding fileEncoding() {
        return new FileEncoding(encoding, name -> "add --encoding %s=%s".formatted(file, name));
    }

    @Override
    public String name() {
        return file.getFileName().toString().replaceFirst("(?i)(\\.(csv|tsv|txt|jsonl?|ndjson))?(\\.gz)?$", "");
    }

    @Override
    public Map<String, ?> from() {
        return Map.of("file", Map.of("path", pathInPipeline));
    }

    @Override
    public void scan(Records records) {
        FileSample sample = FileSample.read(file.toString(), fileEncoding(), SCANNED_RECORDS);
        if (sample instanceof FileSample.Cells cells) {
            records.header(cells.header());
            cells.rows().forEach(records::cells);
        } else {
            ((FileSample.JsonTexts) sample).records().forEach(records::json);
        }
    }

    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        try (FileFeed reader = FileFeed.open(feed, file.toString(), Decoders.of(feed), fileEncoding())) {
            for (Input input = reader.next(); input != null; input = reader.next()) {
                inputs.accept(input);
            }
        } catch (FileError error) {
            if (error.kind() != FileError.Kind.AMBIGUITY) {
                throw error;
            }
            // The column is then left as text, with the ambiguity as its comment.
            inputs.accept(new Input.Unreadable(
                    feed, new Origin.Offset(new Split(name(), true), 0), error.withoutPlace(), ""));
        }
    }
}
