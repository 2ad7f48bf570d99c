package dev.tenon.connectors.file;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Output;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.engine.encode.Encoder;
import dev.tenon.formats.csv.CsvEncoder;
import dev.tenon.formats.json.JsonLinesEncoder;
import dev.tenon.formats.table.TableEncoder;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes output of any kind to a file or a stream. A batch is accepted once it is flushed and, in a regular file,
 * synced to disk. A failed write returns a future that fails with a {@link FileError}, as do all later writes.
 */
public final class FileSink implements SinkWriter {
    private static final int BUFFER_BYTES = 1 << 16;

    private final String label;
    private final Encoder encoder;
    private final Closeable owned;
    private Consumer<Throwable> onBroken = thrown -> {};
    private @Nullable FileError failure;

    private FileSink(String label, Encoder encoder, Closeable owned) {
        this.label = label;
        this.encoder = encoder;
        this.owned = owned;
    }

    /** Writes JSON Lines to a stream, which {@link #close} leaves open. Messages call the stream by its label. */
    public static FileSink of(OutputStream out, String label) {
        return borrowing(out, label, new JsonLinesEncoder(out));
    }

    /** Like {@link #of}, but a table for each batch. */
    public static FileSink tables(OutputStream out, String label, String title) {
        return borrowing(out, label, new TableEncoder(out, title));
    }

    /** Like {@link #of}, but CSV, whose header is written at once. */
    public static FileSink csv(OutputStream out, String label, List<String> names) {
        CsvEncoder csv = new CsvEncoder(out, ',', false);
        FileSink sink = borrowing(out, label, csv);
        try {
            csv.header(names);
        } catch (IOException e) {
            throw sink.unwritable(e);
        }
        return sink;
    }

    private static FileSink borrowing(OutputStream out, String label, Encoder encoder) {
        Encoder checked = outputs -> {
            encoder.write(outputs);
            if (out instanceof PrintStream quiet && quiet.checkError()) {
                throw new IOException("it is closed or full");
            }
        };
        return new FileSink(label, checked, () -> {});
    }

    /**
     * Replaces a file, with CSV or TSV if its extension says so and else with JSON Lines; gzipped if it ends in .gz.
     *
     * @param names a CSV file's header; if empty, it is taken from the first output
     */
    public static FileSink create(String path, List<String> names) {
        return open(path, names, true);
    }

    /** Like {@link #create}, but adds to the whole records that the file holds. */
    public static FileSink append(String path, List<String> names) {
        return open(path, names, false);
    }

    private static FileSink open(String path, List<String> names, boolean replaces) {
        try {
            Path file = Path.of(path);
            Path directory = file.getParent();
            if (directory != null && !Files.isDirectory(directory)) {
                Files.createDirectories(directory);
            }
            boolean isRegular = !Files.exists(file) || (Files.isRegularFile(file) && Files.isReadable(file));
            return isRegular ? openRegular(path, names, replaces) : openDevice(path, names, replaces);
        } catch (InvalidPathException e) {
            throw new FileError(
                    path, "this is not a valid path here", "if it has letters beyond ASCII, set LC_ALL=C.UTF-8");
        } catch (IOException e) {
            throw new FileError(
                    path, "it cannot be written: " + FileError.reason(e), "name a file that this user may write");
        }
    }

    private static FileSink openRegular(String path, List<String> names, boolean replaces) throws IOException {
        OutputFormat format = OutputFormat.of(path);
        OutputFile file = new OutputFile(path, replaces);
        try {
            boolean wasEmpty = file.begin((out, startsTheFile) -> encoder(format, out, names, true));
            if (!wasEmpty && format.isCsv() && !names.isEmpty()) {
                checkHeader(path, file, names);
            }
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
        Encoder encoder = outputs -> file.append((out, startsTheFile) ->
                encoder(format, out, names, startsTheFile).write(outputs));
        return new FileSink(path, encoder, file::close);
    }

    /** Refuses to append below a different header, since the rows would be read as other columns. */
    private static void checkHeader(String path, OutputFile file, List<String> names) throws IOException {
        ByteArrayOutputStream header = new ByteArrayOutputStream();
        encoder(OutputFormat.of(path), header, names, true);
        if (!file.startsWith(header.toByteArray())) {
            throw new FileError(
                    path,
                    "its header is not that of the results, which have the columns " + String.join(", ", names),
                    "move the file away, or name another");
        }
    }

    /** Opens a pipe or a device, which can be neither synced nor read back. */
    private static FileSink openDevice(String path, List<String> names, boolean replaces) throws IOException {
        OutputFormat format = OutputFormat.of(path);
        Path file = Path.of(path);
        OutputStream stored = Files.newOutputStream(
                file, replaces ? StandardOpenOption.TRUNCATE_EXISTING : StandardOpenOption.APPEND);
        boolean needsHeader = Files.size(file) == 0;
        OutputStream out = format.isGzipped() ? new GZIPOutputStream(stored, BUFFER_BYTES, true) : stored;
        return new FileSink(path, encoder(format, out, names, needsHeader), out);
    }

    /** Writes a CSV header at once, if it is needed and the names are known. */
    private static Encoder encoder(OutputFormat format, OutputStream out, List<String> names, boolean needsHeader)
            throws IOException {
        if (!format.isCsv()) {
            return new JsonLinesEncoder(out);
        }
        CsvEncoder csv = new CsvEncoder(out, format.separator(), !needsHeader);
        csv.header(names);
        return csv;
    }

    @Override
    public synchronized CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        if (failure == null) {
            try {
                encoder.write(outputs);
            } catch (FileError e) {
                failure = e;
            } catch (IOException e) {
                failure = unwritable(e);
            } catch (UncheckedIOException e) {
                failure = unwritable(requireNonNull(e.getCause()));
            }
        }
        if (failure == null) {
            return CompletableFuture.completedFuture(Delivery.ACCEPTED);
        }
        onBroken.accept(failure);
        return CompletableFuture.failedFuture(failure);
    }

    /** Names who is told of a failed write, which no retry mends. */
    public synchronized FileSink reportingTo(Consumer<Throwable> listener) {
        onBroken = listener;
        return this;
    }

    private FileError unwritable(IOException cause) {
        return new FileError(
                label,
                "it cannot be written: " + FileError.reason(cause),
                "check that its reader still runs, and that the disk has room");
    }

    @Override
    public synchronized void close() {
        try {
            owned.close();
        } catch (IOException e) {
            throw unwritable(e);
        }
    }
}
