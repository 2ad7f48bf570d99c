package dev.tenon.connectors.file;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes every output that it is sent, of whatever kind, and flushes page by page. A write that fails gives a future
 * that has failed with a {@link FileError}, as do all later ones.
 */
public final class FileSink implements Sink, AutoCloseable {
    private static final int BUFFER_BYTES = 1 << 16;

    /** Writes a page in some format. */
    interface Pages {
        void write(List<Output> outputs) throws IOException;
    }

    private final String label;
    private final OutputStream out;
    private final Pages pages;
    private final boolean ownsStream;
    private @Nullable FileError failure;

    private FileSink(String label, OutputStream out, Pages pages, boolean ownsStream) {
        this.label = label;
        this.out = out;
        this.pages = pages;
        this.ownsStream = ownsStream;
    }

    /**
     * JSON Lines to a stream, which {@link #close} leaves open.
     *
     * @param label what messages call the stream, such as "standard output"
     */
    public static FileSink of(OutputStream out, String label) {
        return new FileSink(label, out, jsonLines(out), false);
    }

    /** Like {@link #of}, but a table for each page. */
    public static FileSink tables(OutputStream out, String label, String title) {
        return new FileSink(label, out, new TablePages(out, title), false);
    }

    /** Like {@link #of}, but CSV, whose header is written at once. */
    public static FileSink csv(OutputStream out, String label, List<String> names) {
        CsvPages csv = new CsvPages(out, ',', false);
        FileSink sink = new FileSink(label, out, csv, false);
        try {
            csv.header(names);
        } catch (IOException e) {
            throw sink.unwritable(e);
        }
        return sink;
    }

    /**
     * Replaces a file, with CSV or TSV if its extension says so and else with JSON Lines; gzipped if it ends in .gz.
     *
     * @param names a CSV file's header; if empty, it is taken from the first output
     */
    public static FileSink create(String path, List<String> names) {
        return open(path, names, StandardOpenOption.TRUNCATE_EXISTING);
    }

    /** Like {@link #create}, but adds to what the file holds. */
    public static FileSink append(String path, List<String> names) {
        return open(path, names, StandardOpenOption.APPEND);
    }

    private static FileSink open(String path, List<String> names, StandardOpenOption mode) {
        try {
            Path file = Path.of(path);
            Path directory = file.getParent();
            if (directory != null && !Files.isDirectory(directory)) {
                Files.createDirectories(directory);
            }
            OutputStream stored = Files.newOutputStream(file, StandardOpenOption.CREATE, mode);
            boolean hasHeader = Files.size(file) > 0;
            String name = path.toLowerCase(Locale.ROOT);
            if (hasHeader && !name.endsWith(".gz") && endsInMidLine(file)) {
                // A run was killed as it wrote; that output comes again, on a line of its own.
                stored.write('\n');
            }
            OutputStream out = name.endsWith(".gz") ? new GZIPOutputStream(stored, BUFFER_BYTES, true) : stored;
            if (!name.matches("(?s).*\\.[ct]sv(\\.gz)?")) {
                return new FileSink(path, out, jsonLines(out), true);
            }
            CsvPages csv = new CsvPages(out, name.matches("(?s).*\\.tsv(\\.gz)?") ? '\t' : ',', hasHeader);
            csv.header(names);
            return new FileSink(path, out, csv, true);
        } catch (InvalidPathException e) {
            throw new FileError(
                    path, "this is not a valid path here", "if it has letters beyond ASCII, set LC_ALL=C.UTF-8");
        } catch (IOException e) {
            throw new FileError(
                    path, "it cannot be written: " + FileError.reason(e), "name a file that this user may write");
        }
    }

    private static boolean endsInMidLine(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            return false;
        }
        try (InputStream bytes = Files.newInputStream(file)) {
            bytes.skipNBytes(Files.size(file) - 1);
            return bytes.read() != '\n';
        }
    }

    private static Pages jsonLines(OutputStream out) {
        OutputStream buffered = new BufferedOutputStream(out, BUFFER_BYTES);
        return outputs -> {
            for (Output output : outputs) {
                buffered.write(output.json());
                buffered.write('\n');
            }
            buffered.flush();
        };
    }

    @Override
    public synchronized CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        if (failure == null) {
            try {
                pages.write(outputs);
                if (out instanceof PrintStream quiet && quiet.checkError()) {
                    throw new IOException("it is closed or full");
                }
            } catch (IOException e) {
                failure = unwritable(e);
            } catch (UncheckedIOException e) {
                failure = unwritable(requireNonNull(e.getCause()));
            }
        }
        return failure == null
                ? CompletableFuture.completedFuture(Delivery.ACCEPTED)
                : CompletableFuture.failedFuture(failure);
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
            if (ownsStream) {
                out.close();
            }
        } catch (IOException e) {
            throw unwritable(e);
        }
    }
}
