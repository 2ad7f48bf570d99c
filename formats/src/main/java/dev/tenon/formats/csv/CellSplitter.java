package dev.tenon.formats.csv;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.RecordType;
import java.io.Reader;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;

/** Splits whole, well-quoted records into their cells, with one FastCSV reader that is fed record after record. */
final class CellSplitter {
    /** Stands for a cell that is not blank, but that nobody reads. */
    static final String UNREAD = "?";

    /** Cells beyond this number, which is more than a spreadsheet has columns, are dropped. */
    private static final int MAX_CELLS = 100_000;

    private final Text record = new Text();
    private final Iterator<List<String>> splits;

    CellSplitter(char separator, IntPredicate wanted) {
        splits = CsvReader.builder()
                .fieldSeparator(separator)
                .skipEmptyLines(false)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .maxBufferSize(Integer.MAX_VALUE) // records are within the limit before they come here
                .build(new Cells(wanted), record)
                .iterator();
    }

    List<String> split(String text) {
        record.text = text;
        record.next = 0;
        return splits.next();
    }

    private static final class Text extends Reader {
        String text = "";
        int next;

        @Override
        public int read(char[] into, int at, int room) {
            if (next > text.length()) {
                throw new IllegalStateException("a record was given with an open quote");
            }
            int count = Math.min(room, text.length() - next);
            text.getChars(next, next + count, into, at);
            if (count < room) {
                into[at + count++] = '\n';
            }
            next += count;
            return count;
        }

        @Override
        public void close() {}
    }

    private static final class Cells extends CsvCallbackHandler<List<String>> {
        private final IntPredicate wanted;
        private List<String> cells = new ArrayList<>();

        Cells(IntPredicate wanted) {
            this.wanted = wanted;
        }

        @Override
        protected void beginRecord(long line) {
            cells = new ArrayList<>(cells.size());
        }

        @Override
        protected void addField(char[] text, int start, int length, boolean quoted) {
            if (cells.size() < MAX_CELLS) {
                boolean read = wanted.test(cells.size()) || (length > 0 && text[start] <= ' ');
                cells.add(length == 0 ? "" : read ? new String(text, start, length) : UNREAD);
            }
        }

        @Override
        protected void setComment(char[] text, int start, int length) {
            throw new IllegalStateException("comments are not enabled");
        }

        @Override
        protected void setEmpty() {}

        @Override
        protected RecordType getRecordType() {
            return RecordType.DATA;
        }

        @Override
        protected int getFieldCount() {
            return cells.size();
        }

        @Override
        protected List<String> buildRecord() {
            return cells;
        }
    }
}
