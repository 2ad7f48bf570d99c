package dev.tenon.connectors.file;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.formats.Decoders;
import dev.tenon.formats.csv.CsvHeader;
import dev.tenon.formats.csv.CsvRecords;
import dev.tenon.formats.csv.TextLines;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** A file as a sample, with the path by which the pipeline file reaches it. */
public record FileSample(Path file, String pathInPipeline, Charset encoding) implements Sample {
    private static final int SCANNED_RECORDS = 100_000;

    public static FileSample of(Path file, Path folder, Charset encoding) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new ConnectorError.BadAddress(
                    Files.exists(file) || file.toString().equals("-")
                            ? file
                                    + " is not a plain file, which init reads more than once: save a sample to a file, and name that"
                            : file + ": there is no such file");
        }
        // Use real paths, because .. does not lead back through a symbolic link.
        Path real = file.toAbsolutePath().resolveSibling("").toRealPath().resolve(file.getFileName());
        Path base = folder.toRealPath();
        return new FileSample(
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
        scan(SCANNED_RECORDS, records);
    }

    /** Reads at most this many records, and at most about 16 MB or a million cells. */
    void scan(int maxRecords, Records records) {
        InputFile input = InputFile.find(file.toString());
        RecordLimits limits = RecordLimits.fromEnvironment();
        try (DecompressedText bytes = new DecompressedText(input, limits, fileEncoding())) {
            Lines lines = new Lines(bytes, limits);
            IntPredicate wantsMore = taken -> taken < maxRecords && (taken == 0 || bytes.textBytesRead() < 16 << 20);
            if (JsonRecords.isJson(input, lines)) {
                scanJson(new JsonRecords(input.label(), lines), wantsMore, records);
            } else {
                TextLines text = new TextLines(lines);
                CsvHeader.guess(input, text).ifPresent(header -> scanCsv(header, text, wantsMore, records));
            }
        }
    }

    private static void scanJson(JsonRecords texts, IntPredicate wantsMore, Records records) {
        Lines.Line text;
        for (int taken = 0; wantsMore.test(taken) && (text = texts.next()) != null; ) {
            if (!text.tooLong()) {
                records.json(text.bytes());
                taken++;
            }
        }
    }

    private static void scanCsv(CsvHeader header, TextLines lines, IntPredicate wantsMore, Records records) {
        records.header(header.names());
        CsvRecords rows = new CsvRecords(lines, header, cell -> true);
        int width = header.names().size();
        CsvRecords.Row row;
        for (int taken = 0; wantsMore.test(taken) && taken < 1_000_000 / width && (row = rows.next()) != null; ) {
            if (row.problem() == null) {
                records.cells(row.cells().subList(0, width));
                taken++;
            }
        }
    }

    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        try (FileFeed reader =
                FileFeed.open(feed, InputFile.find(file.toString()), Decoders.of(feed), fileEncoding())) {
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
