package dev.tenon.connectors.file;

import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.formats.csv.CsvHeader;
import dev.tenon.formats.csv.CsvRecords;
import dev.tenon.formats.csv.TextLines;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The first records of a file whose columns are not known. */
public sealed interface FileSample {
    /**
     * Rows of a CSV or TSV file, each with a cell for every name of the header. */
    record Cells(List<String> header, List<List<String>> rows) implements FileSample {}

    /** Records of a JSON file, in UTF-8. They may not be valid. */
    record JsonTexts(List<byte[]> records) implements FileSample {}

    /**
     * Reads at most this many records, and at most about 16 MB or a million cells.
     *
     * @param path {@code -} is standard input
     * @throws FileError if the file cannot be read
     */
    static FileSample read(String path, FileEncoding encoding, int maxRecords) {
        InputFile file = InputFile.find(path);
        RecordLimits limits = RecordLimits.fromEnvironment();
        try (DecompressedText bytes = new DecompressedText(file, limits, encoding)) {
            Lines lines = new Lines(bytes, limits);
            Predicate<List<?>> wantsMore =
                    records -> records.size() < maxRecords && (records.isEmpty() || bytes.textBytesRead() < 16 << 20);
            return JsonRecords.isJson(file, lines)
                    ? json(new JsonRecords(file.label(), lines), wantsMore)
                    : cells(file, new TextLines(lines), wantsMore);
        }
    }

    private static FileSample json(JsonRecords records, Predicate<List<?>> wantsMore) {
        List<byte[]> texts = new ArrayList<>();
        Lines.Line record;
        while (wantsMore.test(texts) && (record = records.next()) != null) {
            if (!record.tooLong()) {
                texts.add(record.bytes());
            }
        }
        return new JsonTexts(texts);
    }

    private static FileSample cells(InputFile file, TextLines lines, Predicate<List<?>> wantsMore) {
        CsvHeader header = CsvHeader.guess(file, lines).orElse(null);
        if (header == null) {
            return new Cells(List.of(), List.of());
        }
        CsvRecords records = new CsvRecords(lines, header, cell -> true);

        List<List<String>> rows = new ArrayList<>();
        CsvRecords.Row row;
        int maxRows = 1_000_000 / header.names().size();
        while (wantsMore.test(rows) && rows.size() < maxRows && (row = records.next()) != null) {
            if (row.problem() == null) {
                rows.add(row.cells().subList(0, header.names().size()));
            }
        }
        return new Cells(header.names(), rows);
    }
}
