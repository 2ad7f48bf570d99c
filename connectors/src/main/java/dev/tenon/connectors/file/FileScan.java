package dev.tenon.connectors.file;

import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.formats.csv.CsvHeader;
import dev.tenon.formats.csv.CsvRecords;
import dev.tenon.formats.csv.TextLines;
import java.util.List;
import java.util.function.Consumer;

/** Reads all of a file whose columns are not known, such as an output. A bad file is a {@link FileError}. */
public final class FileScan {
    /** Multiplies the limit on a line's length, since an output can hold several inputs, or one twice and escaped. */
    private static final int LINES_IN_AN_OUTPUT = 16;

    /** Takes a file's records, each with its line. */
    public interface Records {
        /** Takes a JSON record's UTF-8 text, which may not be valid JSON. */
        void json(long line, byte[] text);

        void cells(long line, List<String> names, List<String> cells);
    }

    private FileScan() {}

    /** Passes on each non-blank line up to {@code lastLine}, without parsing it. */
    public static void lines(String path, long lastLine, Consumer<byte[]> texts) {
        RecordLimits limits = limits();
        try (DecompressedText bytes = new DecompressedText(InputFile.find(path), limits, null)) {
            Lines lines = new Lines(bytes, limits);
            for (Lines.Line line = lines.line(); line != null && line.number() <= lastLine; line = lines.line()) {
                if (!line.isBlank()) {
                    texts.accept(line.bytes());
                }
            }
        }
    }

    /** Reads every record of a file. The path {@code -} is standard input. */
    public static void read(String path, Records records) {
        InputFile file = InputFile.find(path);
        RecordLimits limits = limits();
        try (DecompressedText bytes = new DecompressedText(file, limits, FileEncoding.ONLY_UTF_8)) {
            Lines lines = new Lines(bytes, limits);
            if (JsonRecords.isJson(file, lines)) {
                JsonRecords texts = new JsonRecords(file.label(), lines);
                for (Lines.Line text = texts.next(); text != null; text = texts.next()) {
                    records.json(text.number(), text.bytes());
                }
            } else {
                TextLines text = new TextLines(lines);
                CsvHeader.guess(file, text).ifPresent(header -> cells(file, header, text, records));
            }
        }
    }

    private static void cells(InputFile file, CsvHeader header, TextLines lines, Records records) {
        CsvRecords rows = new CsvRecords(lines, header, cell -> true);
        for (CsvRecords.Row row = rows.next(); row != null; row = rows.next()) {
            if (row.problem() != null) {
                throw new FileError(file.label(), row.number(), "this row cannot be read", row.problem());
            }
            records.cells(row.number(), header.names(), row.cells());
        }
    }

    private static RecordLimits limits() {
        RecordLimits usual = RecordLimits.fromEnvironment();
        int lineBytes = (int) Math.min(1 << 30, (long) usual.lineBytes() * LINES_IN_AN_OUTPUT);
        return new RecordLimits(usual.jsonDepth(), usual.digits(), usual.exponent(), lineBytes, usual.gzipRatio());
    }
}
