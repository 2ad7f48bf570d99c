package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.value.ByteOrderMark;
import dev.tenon.engine.decode.RecordLimits;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Gives a file's text as bytes: gunzipped, without a byte-order mark, and in UTF-8. */
final class DecompressedText implements AutoCloseable {
    private static final int BLOCK_BYTES = 1 << 16;
    private static final int LEAST_BUFFER_BYTES = 1024;
    private static final int SIGNATURE_BYTES = 4;

    /** The limit on the gzip ratio applies only once this many bytes have been unpacked. */
    private static final long FREELY_UNPACKED_BYTES = 32 << 20;

    private static final Map<String, String> OTHER_FORMATS = Map.of(
            "504b0304", "a zip archive or an Excel workbook",
            "d0cf11e0", "an Excel workbook",
            "50415231", "a Parquet file",
            "4f626a01", "an Avro file",
            "28b52ffd", "compressed with zstd",
            "fd377a58", "compressed with xz",
            "425a6839", "compressed with bzip2");

    private final InputFile file;
    private final RecordLimits limits;
    private final @Nullable FileEncoding encoding;
    private final AtomicLong storedBytes = new AtomicLong();
    private volatile @Nullable InputStream stored;
    private @Nullable InputStream text;
    private long textBytes;
    private boolean isMarked;

    /** Opens the file at the first read. With a null encoding, bytes are passed on undecoded and unchecked. */
    DecompressedText(InputFile file, RecordLimits limits, @Nullable FileEncoding encoding) {
        this.encoding = encoding;
        this.file = file;
        this.limits = limits;
    }

    /** How much of the file, as it is stored, has been read. Any thread may ask. */
    long storedBytesRead() {
        return storedBytes.get();
    }

    /** The size for a reader's buffer: small for a small file, since a pipeline may have thousands of them open. */
    int bufferBytes() {
        return (int) Math.min(BLOCK_BYTES, file.size().orElse(BLOCK_BYTES) + LEAST_BUFFER_BYTES);
    }

    RecordRange portion() {
        return file.portion();
    }

    long textBytesRead() {
        return textBytes;
    }

    /** Reads at least one byte and waits for no more, or returns -1 at the end. {@code line} gives the current line. */
    int read(byte[] into, int at, int length, LongSupplier line) {
        try {
            if (text == null) {
                text = open();
            }
            int count = text.read(into, at, length);
            textBytes += Math.max(count, 0);
            if (textBytes > FREELY_UNPACKED_BYTES && textBytes / limits.gzipRatio() > storedBytes.get()) {
                throw new FileError(
                        file.label(),
                        "it unpacks to more than " + limits.gzipRatio() + " times its size",
                        "raise " + RecordLimits.GZIP_RATIO + " if that is meant");
            }
            return count;
        } catch (Utf8Stream.Misfit e) {
            throw new FileError(
                    FileError.Kind.CONTENT,
                    file.label() + ":" + line.getAsLong(),
                    String.valueOf(e.getMessage()),
                    encoding == null || isMarked
                            ? "the file starts with the byte-order mark of that encoding, so correct this line"
                            : "if the file is in another encoding, such as that of Excel in Western Europe and America, "
                                    + encoding.howToName()
                                            .apply(encoding.charset().equals(UTF_8) ? "windows-1252" : "NAME"));
        } catch (EOFException e) {
            if (portion().awaitsRest()) {
                return -1;
            }
            throw new FileError(file.label(), "the gzip data is cut short", "copy or write the file again, to its end");
        } catch (ZipException e) {
            throw new FileError(
                    file.label(),
                    "the gzip data is damaged (" + FileError.reason(e) + ")",
                    "copy or write the file again");
        } catch (IOException e) {
            throw new FileError(
                    file.label(), "it cannot be read: " + FileError.reason(e), "check the file, and run again");
        }
    }

    private InputStream open() throws IOException {
        InputStream opened = file.opener().open();
        stored = opened;
        PushbackInputStream in = peekable(new Counted(opened));
        if (signature(in).startsWith("1f8b")) {
            in = peekable(new GZIPInputStream(in, bufferBytes()));
        }
        String signature = signature(in);
        String other = OTHER_FORMATS.get(signature);
        if (other != null) {
            throw new FileError(
                    file.label(), "this is " + other, "save it as CSV or JSON Lines in UTF-8, plain or gzipped");
        }
        Optional<ByteOrderMark> mark = ByteOrderMark.of(HexFormat.of().parseHex(signature));
        isMarked = mark.isPresent();
        in.skipNBytes(mark.map(ByteOrderMark::length).orElse(0));
        if (encoding == null) {
            return in;
        }
        // UTF-16 without a byte-order mark can pass as valid UTF-8, and would fail later with a misleading message.
        if (!isMarked && encoding.charset().equals(UTF_8) && signature.matches("((?!00)..00){2}|(00(?!00)..){2}")) {
            throw new FileError(
                    FileError.Kind.CONTENT,
                    file.label() + ":1",
                    "every other byte is zero, so this is not text in UTF-8",
                    "if the file is in UTF-16, "
                            + encoding.howToName().apply(signature.startsWith("00") ? "utf-16be" : "utf-16le"));
        }
        return new Utf8Stream(
                in, mark.map(ByteOrderMark::encoding).orElse(encoding.charset()), portion(), bufferBytes());
    }

    /** Unlike a plain {@link PushbackInputStream}, this returns pushed-back bytes without blocking for more. */
    private static PushbackInputStream peekable(InputStream source) {
        return new PushbackInputStream(source, SIGNATURE_BYTES) {
            @Override
            public int read(byte[] into, int at, int length) throws IOException {
                return super.read(into, at, pos < buf.length ? Math.min(length, buf.length - pos) : length);
            }
        };
    }

    private static String signature(PushbackInputStream in) throws IOException {
        byte[] first = in.readNBytes(SIGNATURE_BYTES);
        in.unread(first);
        return HexFormat.of().formatHex(first);
    }

    @Override
    public void close() {
        InputStream opened = stored;
        try {
            if (opened != null && opened != System.in) {
                opened.close();
            }
        } catch (IOException e) {
            throw new FileError(file.label(), "it cannot be closed: " + FileError.reason(e), "check the file system");
        }
    }

    private final class Counted extends InputStream {
        private final InputStream in;

        Counted(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int at, int length) throws IOException {
            int count = in.read(into, at, length);
            storedBytes.addAndGet(Math.max(count, 0));
            return count;
        }

        /** Gzip looks for a further member only while bytes are available, and would end early on a slow pipe. */
        @Override
        public int available() {
            return 1;
        }
    }
}
