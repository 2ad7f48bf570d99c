package dev.tenon.connectors.file;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.Arrays;
import java.util.OptionalLong;

/** Reads a file that is open for writing. It is never opened twice, since closing either handle would drop its locks. */
final class FileBytes {
    static final int BLOCK_BYTES = 1 << 16;

    private FileBytes() {}

    /** Returns a stream from this position on. Closing the stream leaves the file open. */
    static InputStream from(RandomAccessFile file, long start) throws IOException {
        file.seek(start);
        InputStream rest = new InputStream() {
            @Override
            public int read() throws IOException {
                return file.read();
            }

            @Override
            public int read(byte[] into, int at, int length) throws IOException {
                return file.read(into, at, length);
            }

            /** Gzip looks for a further member only while bytes are available. */
            @Override
            public int available() throws IOException {
                return file.getFilePointer() < file.length() ? 1 : 0;
            }
        };
        return new BufferedInputStream(rest, BLOCK_BYTES);
    }

    /** Where the last occurrence of these bytes starts, if that is not before {@code start}. */
    static OptionalLong findLast(RandomAccessFile file, long start, byte[] wanted) throws IOException {
        byte[] block = new byte[BLOCK_BYTES];
        long end = file.length();
        while (end - start >= wanted.length) {
            int count = (int) Math.min(block.length, end - start);
            file.seek(end - count);
            file.readFully(block, 0, count);
            for (int at = count - wanted.length; at >= 0; at--) {
                if (block[at] == wanted[0] && Arrays.equals(block, at, at + wanted.length, wanted, 0, wanted.length)) {
                    return OptionalLong.of(end - count + at);
                }
            }
            // Blocks overlap, so that an occurrence across their edge is found.
            end -= count - wanted.length + 1;
        }
        return OptionalLong.empty();
    }
}
