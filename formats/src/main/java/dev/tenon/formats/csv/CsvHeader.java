package dev.tenon.formats.csv;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.decode.ColumnReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The line that names a CSV file's columns, and what it shows of how the file is written.
 *
 * @param endIndex how many lines of the file there are up to its end
 * @param padded whether spaces follow the separators
 * @param names without the spaces around them, or empty ones at the end
 */
public record CsvHeader(long number, int endIndex, String text, char separator, boolean padded, List<String> names) {
    /** How many lines are searched for the header, since a title and notes may come first. */
    private static final int SEARCHED_LINES = 100;

    private static final int MAX_LINES = 50;
    private static final int MAX_CHARS = 1 << 19;

    private static final Pattern SEPARATOR_LINE = Pattern.compile("(?i)\"?sep=([^\"\\w])\"?[,;\\t]*");
    private static final Pattern NO_DATA = Pattern.compile("(?i)[\\s,;|\"\\x1a]*+(sep=.*)?");

    /** Finds the first line that names the columns, and consumes the lines up to it. Empty if the file has no text. */
    public static Optional<CsvHeader> naming(List<ColumnReader> columns, CsvFile file, TextLines lines) {
        CsvColumns declared = new CsvColumns(columns);
        CsvHeader best = null;
        int fewestMissing = Integer.MAX_VALUE;
        for (Iterator<CsvHeader> candidates = candidates(file, lines).iterator(); candidates.hasNext(); ) {
            CsvHeader candidate = candidates.next();
            int missing = declared.missingIn(candidate).size();
            if (missing == 0) {
                lines.skip(candidate.endIndex);
                return Optional.of(candidate);
            }
            // A line of one name is more likely a title, or split at the wrong separator.
            if (best == null
                    || missing < fewestMissing
                    || (missing == fewestMissing && best.names.size() == 1 && candidate.names.size() > 1)) {
                best = candidate;
                fewestMissing = missing;
            }
        }
        if (best != null) {
            throw declared.lackedBy(best, file);
        }
        for (TextLines.Text line = lines.take(); line != null; line = lines.take()) {
            if (!NO_DATA.matcher(line.text()).matches()) {
                throw file.notCsv(
                        line.number(),
                        "no header was found",
                        "start the file with a line of column names, with their quotes in pairs");
            }
        }
        return Optional.empty();
    }

    /** Guesses the header when no columns are declared. It is the first line that is as wide as most lines are. */
    public static Optional<CsvHeader> guess(CsvFile file, TextLines lines) {
        List<CsvHeader> candidates = candidates(file, lines).toList();
        Map<String, Long> shapes =
                candidates.stream().collect(Collectors.groupingBy(CsvHeader::shape, Collectors.counting()));
        Optional<CsvHeader> header = candidates.stream()
                .max(Comparator.<CsvHeader>comparingLong(
                                line -> line.names.size() == 1 ? 0 : shapes.getOrDefault(line.shape(), 0L))
                        .thenComparingInt(line -> line.names.size())
                        .thenComparingLong(line -> -line.number))
                .flatMap(usual -> candidates.stream()
                        .filter(line -> line.separator == usual.separator && line.names.size() >= usual.names.size())
                        .findFirst());
        header.ifPresent(found -> lines.skip(found.endIndex));
        return header;
    }

    private String shape() {
        return separator + ":" + names.size();
    }

    /** Each of the first lines, as each separator would split it. A line is read only when it is asked for. */
    private static Stream<CsvHeader> candidates(CsvFile file, TextLines lines) {
        TextLines.Text first = lines.peek(0);
        Matcher declared = SEPARATOR_LINE.matcher(first == null ? "" : first.text());
        boolean isDeclared = declared.matches();
        String separators = isDeclared ? declared.group(1) : file.extension().equals("tsv") ? "\t,;|" : ",;\t|";
        return IntStream.range(isDeclared ? 1 : 0, SEARCHED_LINES)
                .takeWhile(index -> isShort(lines.peek(index), index, file))
                .boxed()
                .flatMap(index -> splits(lines, index, separators));
    }

    private static boolean isShort(TextLines.@Nullable Text line, int index, CsvFile file) {
        boolean tooLong = line != null && (line.tooLong() || line.text().length() > MAX_CHARS);
        if (tooLong && index == 0) {
            throw file.notCsv(1, "this line is too long for a header", "check that this is a CSV file");
        }
        return line != null && !tooLong;
    }

    private static Stream<CsvHeader> splits(TextLines lines, int index, String separators) {
        TextLines.Text line = requireNonNull(lines.peek(index));
        List<CsvHeader> splits = new ArrayList<>();
        for (int i = 0; i < separators.length(); i++) {
            char separator = separators.charAt(i);
            CsvSyntax.SplitRecord record =
                    new CsvSyntax(separator, separator != ' ', cell -> true).read(line, lines, index + 1, MAX_LINES);
            if (record.cells() != null && !record.isBlank()) {
                List<String> names = new ArrayList<>(
                        record.cells().stream().map(String::strip).toList());
                while (names.get(names.size() - 1).isEmpty()) {
                    names.remove(names.size() - 1);
                }
                boolean padded = separator != ' '
                        && record.text().contains(separator + " ")
                        && !Pattern.compile(Pattern.quote(String.valueOf(separator)) + "[^ ]")
                                .matcher(record.text())
                                .find();
                int end = index + record.lineCount();
                splits.add(new CsvHeader(line.number(), end, record.text(), separator, padded, List.copyOf(names)));
            }
        }
        return splits.stream().sorted(Comparator.comparingInt(split -> -split.names.size()));
    }
}
