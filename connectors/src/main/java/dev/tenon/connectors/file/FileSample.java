package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.Limits;
import dev.tenon.engine.decode.Notation;
import dev.tenon.join.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The first records of a file whose columns are not known. */
public sealed interface FileSample {
    /**
     * Rows of a CSV or TSV file, each with a cell for every name of the header.
     *
     * @param notation how the rows write numbers and dates, for {@link ColumnReader#fromCell}
     */
    record Cells(List<String> header, List<List<String>> rows, Notation notation) implements FileSample {}

    /** Records of a JSON file, in UTF-8. They may not be valid. */
    record JsonTexts(List<byte[]> records) implements FileSample {}

    /**
     * Reads at most this many records, and at most about 16 MB.
     *
     * @param path {@code -} is standard input
     * @throws FileError if the file cannot be read
     */
    static FileSample read(String path, int maxRecords) {
        InputFile file = InputFile.find(path);
        Limits limits = Limits.fromEnvironment();
        try (Unpacker bytes = new Unpacker(file, limits)) {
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
                texts.add(Utf8.decode(record.bytes()).getBytes(UTF_8));
            }
        }
        return new JsonTexts(texts);
    }

    private static FileSample cells(InputFile file, TextLines lines, Predicate<List<?>> wantsMore) {
        CsvHeader header = CsvHeader.guess(file, lines).orElse(null);
        if (header == null) {
            return new Cells(List.of(), List.of(), Notation.UNKNOWN);
        }
        CsvRecords records = new CsvRecords(lines, header, cell -> true);
        Evidence evidence = new Evidence(header.separator());
        List<List<String>> rows = new ArrayList<>();
        CsvRecords.Row row;
        while (wantsMore.test(rows) && (row = records.next()) != null) {
            if (row.problem() == null) {
                rows.add(row.cells().subList(0, header.names().size()));
                for (String cell : row.cells()) {
                    evidence.observe(Type.DECIMAL, cell);
                    evidence.observe(Type.TIMESTAMP, cell);
                }
            }
        }
        return new Cells(header.names(), rows, evidence);
    }
}
