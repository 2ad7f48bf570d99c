package dev.tenon.formats.csv;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file's lines as text, with a way to look ahead. */
public final class TextLines {
    /** A line of text. If it is too long, only its beginning is kept. */
    public record Text(long number, String text, boolean tooLong) {}

    /** Where the lines come from. */
    public interface Source {
        /** Returns the next line without its line break, or null if there is no complete one. */
        @Nullable
        Text text();

        /** Whether the rest of a record that starts on this line, and is open at the file's end, may still be written. */
        boolean awaitsRestOf(long line);

        int maxBytes();

        String tooLongReason();
    }

    private final Source source;
    private final List<Text> ahead = new ArrayList<>();
    private int taken;
    private long lastNumber;

    public TextLines(Source source) {
        this.source = source;
    }

    Source source() {
        return source;
    }

    /** The number of the last line that has been looked at. */
    long lastNumber() {
        return lastNumber;
    }

    /** Looks ahead at a line without consuming it. Returns null beyond the end. */
    @Nullable
    Text peek(int index) {
        while (taken + index >= ahead.size()) {
            Text line = read();
            if (line == null) {
                return null;
            }
            ahead.add(line);
        }
        return ahead.get(taken + index);
    }

    public @Nullable Text take() {
        if (taken == ahead.size()) {
            return read();
        }
        Text line = ahead.get(taken);
        skip(1);
        return line;
    }

    /** Consumes lines that have been peeked at. */
    void skip(int count) {
        taken += count;
        if (taken * 2 >= ahead.size()) {
            ahead.subList(0, taken).clear();
            taken = 0;
        }
    }

    private @Nullable Text read() {
        Text line = source.text();
        lastNumber = line == null ? lastNumber : line.number();
        return line;
    }
}
