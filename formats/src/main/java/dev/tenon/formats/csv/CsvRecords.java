package dev.tenon.formats.csv;

import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The records below a CSV file's header, without the blank ones. */
public final class CsvRecords {
    /** A quote that is still open after this many lines was never meant to open a cell. */
    private static final int MAX_LINES = 100_000;

    /**
     * One record.
     *
     * @param problem why the record does not have one cell for each name of the header, or null if it does
     */
    public record Row(
            long number,
            String text,
            List<String> cells,
            @Nullable String problem) {}

    private final TextLines lines;
    private final CsvHeader header;
    private final CsvSyntax syntax;

    /** Lines before this one have no closing quote. Searching them again and again would take quadratic time. */
    private long searchedUpTo;

    public CsvRecords(TextLines lines, CsvHeader header, IntPredicate wantedCells) {
        this.lines = lines;
        this.header = header;
        this.syntax = new CsvSyntax(header.separator(), header.padded(), wantedCells);
    }

    /** Returns the next record, or null at the end. */
    public @Nullable Row next() {
        for (TextLines.Text line = lines.take(); line != null; line = lines.take()) {
            boolean mayGoOn = line.number() >= searchedUpTo;
            long lastSeen = lines.lastNumber();
            CsvSyntax.SplitRecord record = syntax.read(line, lines, 0, mayGoOn ? MAX_LINES : 0);
            if (syntax.ranOut() && lines.source().awaitsRestOf(line.number())) {
                return null;
            }
            if (record.lineCount() > 1) {
                lines.skip(record.lineCount() - 1);
            } else if (lines.lastNumber() > lastSeen) {
                searchedUpTo = lines.lastNumber();
            }
            // Concatenated files repeat their header.
            if (!record.isBlank() && !record.text().equals(header.text())) {
                List<String> cells = Objects.requireNonNullElse(record.cells(), List.of());
                String problem = line.tooLong() ? lines.source().tooLongReason() : problem(record.cells());
                return new Row(record.number(), record.text(), cells, problem);
            }
        }
        return null;
    }

    private @Nullable String problem(@Nullable List<String> cells) {
        if (cells == null) {
            return "a quoted cell is not closed where it should be; end it with a quote, and double each quote inside it";
        }
        int width = header.names().size();
        if (cells.size() == width
                || (cells.size() > width
                        && cells.subList(width, cells.size()).stream().allMatch(String::isBlank))) {
            return null;
        }
        String fix = cells.size() < width
                ? "give it a cell for each column"
                : "put quotes around a cell that holds the separator";
        return "the row has %s %s, but the header has %s; %s"
                .formatted(cells.size(), cells.size() == 1 ? "cell" : "cells", width, fix);
    }
}
