package dev.tenon.formats.csv;

import dev.tenon.engine.decode.ColumnReader;
import dev.tenon.engine.decode.FieldNames;
import dev.tenon.engine.decode.RowDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds a feed's columns among the names of a CSV header, by the rules that hold for the fields of JSON. */
public final class CsvColumns {
    private static final int SHOWN_NAMES = 30;

    /** What a column is called in a header. */
    private record Heading(ColumnReader column, String text, String essence) {}

    private final int columnCount;
    private final List<Heading> headings;
    private final Set<String> inLowerCase;

    public CsvColumns(List<ColumnReader> columns) {
        columnCount = columns.size();
        headings = columns.stream()
                .filter(column -> !column.path().isEmpty())
                .map(column -> {
                    String text = String.join(".", column.path());
                    return new Heading(column, text, FieldNames.essence(text));
                })
                .toList();
        inLowerCase = headings.stream()
                .map(heading -> heading.text().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    /** For each column, the position of its cell, or {@link RowDecoder#NO_CELL}. */
    public int[] cellsIn(CsvHeader header, CsvFile file) {
        Index index = new Index(header.names());
        int[] cellOfColumn = new int[columnCount];
        Arrays.fill(cellOfColumn, RowDecoder.NO_CELL);
        for (Heading heading : headings) {
            List<Integer> cells = index.cellsOf(heading);
            if (cells.size() > 1) {
                throw file.wrongHeader(
                        header.number(),
                        "the header has %s columns called %s".formatted(cells.size(), heading.text()),
                        "rename all but one of them");
            } else if (!cells.isEmpty()) {
                cellOfColumn[heading.column().position()] = cells.get(0);
            }
        }
        return cellOfColumn;
    }

    /** Returns the required columns that the line lacks. Optional columns count only if it names no column at all. */
    List<ColumnReader> missingIn(CsvHeader line) {
        Index index = new Index(line.names());
        List<ColumnReader> missing = headings.stream()
                .filter(heading -> index.cellsOf(heading).isEmpty())
                .map(Heading::column)
                .toList();
        return missing.size() == headings.size()
                ? missing
                : missing.stream()
                        .filter(reader -> !reader.column().isOptional())
                        .toList();
    }

    RuntimeException lackedBy(CsvHeader header, CsvFile file) {
        List<ColumnReader> missing = missingIn(header);
        List<String> missingNames =
                missing.stream().map(column -> String.join(".", column.path())).toList();
        Index index = new Index(header.names());
        Set<String> used = new HashSet<>();
        headings.forEach(heading ->
                index.cellsOf(heading).forEach(cell -> used.add(header.names().get(cell))));
        List<String> unused =
                header.names().stream().filter(name -> !used.contains(name)).toList();
        List<String> fixes = new ArrayList<>();
        missingNames.stream()
                .limit(SHOWN_NAMES)
                .forEach(column -> FieldNames.nearest(column, unused)
                        .ifPresent(near -> fixes.add("for " + column + ", did you mean " + shown(near) + "?")));
        fixes.add("the header has: " + listed(header.names()));
        if (missing.size() == headings.size()) {
            fixes.add("start the file with a line of column names, or declare the columns that it has");
        } else {
            fixes.add("rename or remove the column in the pipeline file, or give its name in the header as its path");
            fixes.add(missing.get(0).howToMakeOptional());
        }
        return file.wrongHeader(
                header.number(), "the header has no column " + listed(missingNames), String.join("\n  ", fixes));
    }

    private static String listed(List<String> names) {
        return names.stream().limit(SHOWN_NAMES).map(CsvColumns::shown).collect(Collectors.joining(", "))
                + (names.size() > SHOWN_NAMES ? ", ..." : "");
    }

    private static String shown(String name) {
        return name.substring(0, Math.min(name.length(), 60)).replaceAll("\\p{Cc}", " ");
    }

    /** A line's cells by their names, so that a wide file needs no search for each column. */
    private final class Index {
        private final List<String> names;
        private final Map<String, List<Integer>> byEssence;

        Index(List<String> names) {
            this.names = names;
            this.byEssence = IntStream.range(0, names.size())
                    .boxed()
                    .collect(Collectors.groupingBy(cell -> FieldNames.essence(names.get(cell))));
        }

        /**
         * Returns the cells with exactly this name, or else with this name in any case, or else with a loosely matching
         * name that is not another column's.
         */
        List<Integer> cellsOf(Heading heading) {
            List<Integer> alike = byEssence.getOrDefault(heading.essence(), List.of());
            if (alike.isEmpty()) {
                return alike;
            }
            return Stream.<Predicate<String>>of(
                            heading.text()::equals,
                            heading.text()::equalsIgnoreCase,
                            name -> !heading.essence().isEmpty()
                                    && !inLowerCase.contains(name.toLowerCase(Locale.ROOT)))
                    .map(fits -> alike.stream()
                            .filter(cell -> fits.test(names.get(cell)))
                            .toList())
                    .filter(cells -> !cells.isEmpty())
                    .findFirst()
                    .orElse(List.of());
        }
    }
}
