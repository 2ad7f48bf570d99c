package dev.tenon.engine.decode;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** One thread's parser, reused for every record, since making a parser costs as much as reading a small record. */
final class ReusedParser {
    /** A parser remembers the field names that it meets, so it is replaced after this much text. */
    private static final int RENEW_AFTER_BYTES = 1 << 20;

    private static final byte[] NOTHING = {};

    private final Json json;
    private final Text record = new Text();
    private final Rest rest = new Rest();
    private @Nullable JsonParser parser;
    private long fedBytes;
    private boolean betweenRecords;

    ReusedParser(Json json) {
        this.json = json;
    }

    /** The parser, before the first token of this record. */
    JsonParser begin(byte[] data, int start, int end) throws IOException {
        if (parser == null || !betweenRecords || fedBytes > RENEW_AFTER_BYTES) {
            if (parser != null) {
                parser.close();
            }
            parser = json.parser(record);
            fedBytes = 0;
        }
        betweenRecords = false;
        fedBytes += end - start;
        record.data = data;
        record.next = start;
        record.end = end;
        return parser;
    }

    /** Ends a record whose object has been read, and tells whether only white space followed it. */
    boolean end(JsonParser used) throws IOException {
        rest.blank = true;
        used.releaseBuffered(rest);
        rest.write(record.data, record.next, record.end - record.next);
        record.data = NOTHING;
        betweenRecords = true;
        return rest.blank;
    }

    private static final class Text extends InputStream {
        byte[] data = NOTHING;
        int next;
        int end;

        @Override
        public int read() {
            return next < end ? data[next++] & 0xFF : -1;
        }

        @Override
        public int read(byte[] into, int at, int length) {
            if (next == end) {
                return -1;
            }
            int count = Math.min(length, end - next);
            System.arraycopy(data, next, into, at, count);
            next += count;
            return count;
        }
    }

    private static final class Rest extends OutputStream {
        boolean blank;

        @Override
        public void write(int b) {
            blank &= b == ' ' || b == '\n' || b == '\r' || b == '\t';
        }

        @Override
        public void write(byte[] bytes, int at, int count) {
            for (int i = at; i < at + count; i++) {
                write(bytes[i]);
            }
        }
    }
}
