package dev.tenon.connectors.file;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Reads a fixed number of bytes from the start of a file, ignoring whatever is appended meanwhile. */
final class FirstBytes extends InputStream {
    private final InputStream file;
    private long left;

    FirstBytes(Path path, long count) throws IOException {
        this.file = Files.newInputStream(path);
        this.left = count;
    }

    static long checksum(Path path, long count) throws IOException {
        try (CheckedInputStream bytes = new CheckedInputStream(new FirstBytes(path, count), new CRC32C())) {
            bytes.transferTo(OutputStream.nullOutputStream());
            return bytes.getChecksum().getValue();
        }
    }

    @Override
    public int read() throws IOException {
        return left-- > 0 ? file.read() : -1;
    }

    @Override
    public int read(byte[] into, int at, int length) throws IOException {
        int count = left <= 0 ? -1 : file.read(into, at, (int) Math.min(length, left));
        left -= Math.max(0, count);
        return count;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
