package dev.tenon.connectors.file;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.OptionalLong;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.GZIPInputStream;
import java.util.zip.Inflater;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Repairs a gzip file whose last member (RFC 1952) is unfinished. Such a member is one unacknowledged output batch, and
 * is cut off. Earlier releases wrote many batches to one member with a flush after each, so a member of theirs is ended
 * at its last flush instead.
 */
record GzipTail(String label) implements OutputFile.Tail {
    /** How the JDK starts every member. */
    private static final byte[] HEADER = HexFormat.of().parseHex("1f8b08000000000000ff");
    /** The last four bytes of the empty block that a flush writes. */
    private static final int FLUSH_MARK = 0x0000ffff;

    private static final byte[] EMPTY_LAST_BLOCK = {3, 0};
    private static final int TRAILER_BYTES = 8;

    /** A place in a member, with the trailer that fits the text before it. */
    private record End(long position, ByteBuffer trailer, boolean isLastBlock) {}

    @Override
    public void repair(RandomAccessFile file, long wholeBytes) throws IOException {
        OptionalLong member = FileBytes.findLast(file, wholeBytes, HEADER);
        if (member.isEmpty()) {
            repairRest(file, wholeBytes);
            return;
        }
        End end = lastEnd(file, member.getAsLong() + HEADER.length);
        if (end == null) {
            file.setLength(member.getAsLong());
        } else if (end.isLastBlock() && hasTrailer(file, end)) {
            repairRest(file, end.position() + TRAILER_BYTES);
        } else if (end.isLastBlock() && file.length() > end.position() + TRAILER_BYTES) {
            throw damaged();
        } else {
            file.setLength(end.position());
            file.seek(end.position());
            if (!end.isLastBlock()) {
                file.write(EMPTY_LAST_BLOCK);
            }
            file.write(end.trailer().array());
        }
    }

    /** The end of the member's last block, or else its last flush after a whole line; null if it has neither. */
    private static @Nullable End lastEnd(RandomAccessFile file, long start) throws IOException {
        Inflater inflater = new Inflater(true);
        CRC32 checksum = new CRC32();
        byte[] packed = new byte[FileBytes.BLOCK_BYTES];
        byte[] text = new byte[FileBytes.BLOCK_BYTES];
        End flushed = null;
        boolean endsLine = false;
        int lastFour = -1;
        file.seek(start);
        try {
            for (int count = file.read(packed); count > 0; count = file.read(packed)) {
                for (int at = 0; at < count; ) {
                    int from = at;
                    do {
                        lastFour = lastFour << 8 | (packed[at++] & 0xff);
                    } while (at < count && lastFour != FLUSH_MARK);
                    inflater.setInput(packed, from, at - from);
                    for (int made = inflater.inflate(text); made > 0; made = inflater.inflate(text)) {
                        checksum.update(text, 0, made);
                        endsLine = text[made - 1] == '\n';
                    }
                    if (inflater.finished()) {
                        return new End(start + inflater.getBytesRead(), trailer(checksum, inflater), true);
                    } else if (lastFour == FLUSH_MARK && endsLine) {
                        flushed = new End(start + inflater.getBytesRead(), trailer(checksum, inflater), false);
                    }
                }
            }
            return flushed;
        } catch (DataFormatException neverWritten) {
            return flushed;
        } finally {
            inflater.end();
        }
    }

    private static ByteBuffer trailer(CRC32 checksum, Inflater inflater) {
        return ByteBuffer.allocate(TRAILER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt((int) checksum.getValue())
                .putInt((int) inflater.getBytesWritten());
    }

    private static boolean hasTrailer(RandomAccessFile file, End end) throws IOException {
        return Arrays.equals(
                FileBytes.from(file, end.position()).readNBytes(TRAILER_BYTES),
                end.trailer().array());
    }

    /** Cuts off an unfinished header or zeros after the last whole member. Anything else must be valid gzip. */
    private void repairRest(RandomAccessFile file, long start) throws IOException {
        if (start == file.length()) {
            return;
        }
        if (isUnfinishedHeader(FileBytes.from(file, start))) {
            file.setLength(start);
            return;
        }
        try (InputStream text = new GZIPInputStream(FileBytes.from(file, start))) {
            text.transferTo(OutputStream.nullOutputStream());
        } catch (EOFException | ZipException unreadable) {
            throw damaged();
        }
    }

    private static boolean isUnfinishedHeader(InputStream rest) throws IOException {
        int next = rest.read();
        for (int i = 0; i < HEADER.length && next == (HEADER[i] & 0xff); i++) {
            next = rest.read();
        }
        // After a power cut, blocks that were never written read as zeros.
        while (next == 0) {
            next = rest.read();
        }
        return next < 0;
    }

    private FileError damaged() {
        return new FileError(
                label,
                "it is not whole gzip data, so what is added to it could not be read",
                "move the file away, or name another");
    }
}
