package dev.tenon.connectors.file;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds where a JSON file's records begin and end: at line ends, or, in an array or among objects that span lines, at
 * their brackets. Whether they are valid is for the decoder to say, so that one bad record does not hide the rest.
 */
final class JsonRecords {
    private static final int SNIFFED_BYTES = 1 << 20;
    private static final int SHOWN_BYTES = 1000;
    private static final int MAX_PREAMBLE_LINES = 100;

    private final String file;
    private final Lines lines;
    private final boolean lineByLine;
    private boolean inArray;
    private long lastNumber;

    /** The number of lines before the first bracket. Each is a bad record, and is ignored in detecting the layout. */
    private int preambleLines;

    JsonRecords(String file, Lines lines) {
        this.file = file;
        this.lines = lines;
        int first = afterSpace(lines, 0);
        while (preambleLines < MAX_PREAMBLE_LINES
                && lines.peek(first) != Lines.END
                && "{[".indexOf(lines.peek(first)) < 0) {
            preambleLines++;
            first = afterSpace(lines, lineEnd(first));
        }
        this.lineByLine = !startsArrayOfRows(first) && !spansLines(first);
    }

    /** Tells whether a file is JSON by its extension, or else by its first character that is not white space. */
    static boolean isJson(InputFile file, Lines lines) {
        return switch (file.extension()) {
            case "json", "jsonl", "ndjson" -> true;
            case "csv", "tsv" -> false;
            default -> "{[".indexOf(lines.peek(afterSpace(lines, 0))) >= 0;
        };
    }

    private static boolean isSpace(int b) {
        return b == ' ' || b == '\t' || b == '\n' || b == '\r';
    }

    private static int afterSpace(Lines lines, int from) {
        int at = from;
        while (at < SNIFFED_BYTES && isSpace(lines.peek(at))) {
            at++;
        }
        return at;
    }

    private int lineEnd(int from) {
        int at = from;
        while (at < SNIFFED_BYTES && lines.peek(at) != Lines.END && lines.peek(at) != '\n' && lines.peek(at) != '\r') {
            at++;
        }
        return at;
    }

    private boolean startsArrayOfRows(int at) {
        return lines.peek(at) == '[' && "{]".indexOf(lines.peek(afterSpace(lines, at + 1))) >= 0;
    }

    /** Whether the first record spans lines. If the next line starts with a brace, it is taken as truncated instead. */
    private boolean spansLines(int first) {
        if (lines.peek(first) != '{' && lines.peek(first) != '[') {
            return false;
        }
        Nesting nesting = new Nesting();
        for (int at = first; at < SNIFFED_BYTES && lines.peek(at) != Lines.END; at++) {
            int b = lines.peek(at);
            if (b == '\n' || b == '\r') {
                int following = afterSpace(lines, at);
                boolean afresh = lines.peek(following) == '{' && lines.peek(first) == '{';
                return !afresh && lines.peek(following) != Lines.END;
            }
            if (nesting.closedBy(b)) {
                return false;
            }
        }
        return false;
    }

    /** Returns the next record, or null at the end. Record numbers rise even where records share a line. */
    Lines.@Nullable Line next() {
        if (preambleLines > 0) {
            preambleLines--;
        } else if (!lineByLine) {
            return nextValue();
        }
        Lines.Line line;
        do {
            line = lines.line();
        } while (line != null && line.isBlank());
        boolean isCut = line != null && (lines.lacksBreak() || mayOpenALongerRecord(line)) && !isClosed(line);
        return isCut && lines.portion().awaitsRest() ? null : line;
    }

    /** Whether this is the only line so far, and so may be the start of a record that spans lines. */
    private boolean mayOpenALongerRecord(Lines.Line line) {
        return line.number() == 1
                && "{[".indexOf(line.bytes()[0]) >= 0
                && lines.peek(afterSpace(lines, 0)) == Lines.END;
    }

    private static boolean isClosed(Lines.Line line) {
        Nesting nesting = new Nesting();
        for (byte b : line.bytes()) {
            if (nesting.closedBy(b)) {
                return true;
            }
        }
        return false;
    }

    private Lines.@Nullable Line nextValue() {
        for (int b = lines.peek(0); b != Lines.END; b = lines.peek(0)) {
            if (b == (inArray ? ']' : '[')) {
                inArray = !inArray;
            } else if (!isSpace(b) && b != ',') {
                return value(b == '{' || b == '[');
            }
            lines.take();
        }
        if (inArray && !lines.portion().awaitsRest()) {
            throw new FileError(
                    file, lines.number(), "the file ends before its array does", "see whether it was cut short");
        }
        return null;
    }

    private Lines.@Nullable Line value(boolean bracketed) {
        long start = lines.number();
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        Nesting nesting = new Nesting();
        boolean ended = false;
        while (!ended) {
            int b = lines.take();
            if (b == Lines.END && lines.portion().awaitsRest()) {
                return null;
            } else if (b == Lines.END) {
                throw new FileError(
                        file,
                        start,
                        "the record that starts here is never closed",
                        "add its missing bracket, or see whether the file was cut short");
            }
            if (text.size() <= lines.maxBytes()) {
                text.write(b);
            }
            boolean closed = nesting.closedBy(b);
            ended = bracketed ? closed : endsScalar(lines.peek(0), nesting);
        }
        lastNumber = Math.max(start, lastNumber + 1);
        boolean tooLong = text.size() > lines.maxBytes();
        byte[] bytes = text.toByteArray();
        return new Lines.Line(
                lastNumber, tooLong ? Arrays.copyOf(bytes, Math.min(bytes.length, SHOWN_BYTES)) : bytes, tooLong);
    }

    private static boolean endsScalar(int following, Nesting nesting) {
        return following == Lines.END
                || following == '\n'
                || following == '\r'
                || (!nesting.inString && ",]{".indexOf(following) >= 0);
    }

    private static final class Nesting {
        private long depth;
        private boolean inString;
        private boolean escaped;

        /** Takes a byte, and tells whether it closes the outermost bracket. */
        boolean closedBy(int b) {
            if (inString) {
                inString = b != '\n' && (escaped || b != '"'); // A missing quote spoils only its own line.
                escaped = inString && !escaped && b == '\\';
            } else if (b == '"') {
                inString = true;
            } else if (b == '{' || b == '[') {
                depth++;
            } else if (b == '}' || b == ']') {
                return --depth == 0;
            }
            return false;
        }
    }
}
