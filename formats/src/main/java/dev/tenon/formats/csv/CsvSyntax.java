package dev.tenon.formats.csv;

import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Gathers lines into records for one separator. A CSV parser gives up at a stray quote, or takes the rest of the file
 * for one cell; checking the quotes first confines the harm to one line.
 */
final class CsvSyntax {
    /** A record that starts at the line with this number. Its cells are null if its quotes do not pair. */
    record SplitRecord(
            long number,
            int lineCount,
            String text,
            @Nullable List<String> cells) {
        boolean isBlank() {
            if (cells == null) {
                return false;
            }
            for (String cell : cells) {
                if (!cell.isBlank() && !cell.equals("\u001a")) { // DOS ends a file with Ctrl-Z
                    return false;
                }
            }
            return true;
        }
    }

    private enum Quotes {
        PAIRED,
        OPEN,
        STRAY
    }

    private final char separator;
    private final boolean padded;
    private final CellSplitter splitter;
    private boolean ranOut;

    /** With {@code padded}, spaces around separators are not part of the cells. */
    CsvSyntax(char separator, boolean padded, IntPredicate wantedCells) {
        this.separator = separator;
        this.padded = padded;
        this.splitter = new CellSplitter(separator, wantedCells);
    }

    /** Reads the record that starts with this line, and at most {@code maxLines} more from index {@code following}. */
    SplitRecord read(TextLines.Text first, TextLines lines, int following, int maxLines) {
        String text = first.text();
        int lineCount = 1;
        ranOut = false;
        Quotes quotes = first.tooLong() ? Quotes.STRAY : scan(text, false);
        if (quotes == Quotes.OPEN) {
            StringBuilder whole = new StringBuilder(text);
            while (quotes == Quotes.OPEN
                    && lineCount <= maxLines
                    && whole.length() <= lines.source().maxBytes()) {
                TextLines.Text line = lines.peek(following + lineCount - 1);
                if (line == null || line.tooLong()) {
                    ranOut = line == null;
                    break;
                }
                whole.append('\n').append(line.text());
                quotes = scan(line.text(), true);
                lineCount++;
            }
            text = whole.toString();
        }
        if (quotes == Quotes.PAIRED) {
            return new SplitRecord(first.number(), lineCount, text, splitter.split(padded ? unpadded(text) : text));
        }
        // Many TSV files quote nothing, so that a quote in them is only a character.
        boolean literal = separator == '\t' && !first.tooLong();
        return new SplitRecord(
                first.number(), 1, first.text(), literal ? List.of(first.text().split("\t", 100_000)) : null);
    }

    /** Whether the file ended inside a quoted cell of the record that was read last. */
    boolean ranOut() {
        return ranOut;
    }

    /** Removes the spaces around the cells of a record whose quotes pair. */
    private String unpadded(String text) {
        StringBuilder bare = new StringBuilder(text.length());
        for (int start = 0; start <= text.length(); ) {
            while (start < text.length() && text.charAt(start) == ' ') {
                start++;
            }
            int end = start;
            while (text.startsWith("\"", end)) { // a doubled quote ends one quoted run and starts the next
                end = text.indexOf('"', end + 1) + 1;
            }
            int cellEnd = text.indexOf(separator, end);
            end = cellEnd < 0 ? text.length() : cellEnd;
            bare.append(text.substring(start, end).stripTrailing()).append(separator);
            start = end + 1;
        }
        return bare.substring(0, bare.length() - 1);
    }

    private Quotes scan(String line, boolean startsInQuotes) {
        boolean open = startsInQuotes;
        for (int at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) {
            if (!open) {
                open = bordersCell(line, at, -1);
            } else if (at + 1 < line.length() && line.charAt(at + 1) == '"') {
                at++;
            } else if (bordersCell(line, at, 1)) {
                open = false;
            } else {
                return Quotes.STRAY;
            }
        }
        return open ? Quotes.OPEN : Quotes.PAIRED;
    }

    private boolean bordersCell(String line, int quote, int step) {
        int at = quote + step;
        while (padded && at >= 0 && at < line.length() && line.charAt(at) == ' ') {
            at += step;
        }
        return at < 0 || at == line.length() || line.charAt(at) == separator;
    }
}
