package dev.tenon.connectors.file;

import dev.tenon.engine.Output;
import dev.tenon.engine.connector.SinkWriter;
import dev.tenon.state.Clock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An append-only JSON Lines file that several processes can share. If a retention time is set, the file is rotated at
 * least daily, and a rotated file is deleted once its last write is older than that time.
 */
public final class RollingFile implements SinkWriter {
    private static final Pattern NAME = Pattern.compile("(?s)(.+?)((?:\\.[^.]+)??(?:\\.gz)?)");
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss").withZone(ZoneOffset.UTC);

    private final Path file;
    private final @Nullable Duration keep;
    private final Clock clock;
    private final Consumer<Throwable> onBroken;
    private long prunedPeriod = Long.MIN_VALUE;

    /** Throws {@link FileError} if the file cannot be written. */
    public RollingFile(String path, @Nullable Duration keep, Clock clock, Consumer<Throwable> onBroken) {
        FileSink.append(path, List.of()).close();
        this.file = Path.of(path).toAbsolutePath();
        this.keep = keep;
        this.clock = clock;
        this.onBroken = onBroken;
    }

    /** Lists the rotated files, oldest first, and then the current file if it exists. */
    public static List<Path> parts(String path) {
        Path file = Path.of(path).toAbsolutePath();
        Matcher name = nameOf(file);
        Pattern rotated = Pattern.compile(
                Pattern.quote(name.group(1)) + "\\.\\d{8}T\\d{6}-[0-9a-f]+" + Pattern.quote(name.group(2)));
        String[] neighbours = file.resolveSibling("").toFile().list();
        return Stream.concat(
                        Stream.of(neighbours == null ? new String[0] : neighbours)
                                .filter(rotated.asMatchPredicate())
                                .sorted()
                                .map(file::resolveSibling),
                        Stream.of(file).filter(Files::exists))
                .toList();
    }

    @Override
    public synchronized CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        try {
            if (keep != null) {
                prune(keep);
            }
            // The file is opened for each batch, since another process may have rotated it.
            try (FileSink current = FileSink.append(file.toString(), List.of())) {
                return current.reportingTo(onBroken).send(sequence, outputs);
            }
        } catch (FileError e) {
            return failed(e);
        } catch (IOException e) {
            return failed(new FileError(
                    file.toString(), "it cannot be written: " + FileError.reason(e), "check that the disk has room"));
        }
    }

    private CompletableFuture<Delivery> failed(FileError error) {
        onBroken.accept(error);
        return CompletableFuture.failedFuture(error);
    }

    @Override
    public void close() {}

    private void prune(Duration keptFor) throws IOException {
        long periodMillis = Math.max(1, Math.min(keptFor.toMillis(), TimeUnit.DAYS.toMillis(1)));
        long nowMillis = clock.nowMicros() / 1000;
        if (prunedPeriod == nowMillis / periodMillis) {
            return;
        }
        for (Path part : parts(file.toString())) {
            try {
                long writtenMillis = Files.getLastModifiedTime(part).toMillis();
                if (writtenMillis < nowMillis - keptFor.toMillis()) {
                    // The current file is renamed before it is deleted, in case another process has just written to it.
                    Path old = part.equals(file) ? rotate(writtenMillis) : part;
                    if (Files.getLastModifiedTime(old).toMillis() == writtenMillis) {
                        Files.delete(old);
                    }
                } else if (part.equals(file)
                        && writtenMillis / periodMillis < nowMillis / periodMillis
                        && Files.size(file) > 0) {
                    rotate(writtenMillis);
                }
            } catch (NoSuchFileException prunedByAnother) {
                // Another process has already rotated or deleted it.
            }
        }
        prunedPeriod = nowMillis / periodMillis;
    }

    /** Rotates the file. The new name has a random part, so that it does not collide with another process's. */
    private Path rotate(long writtenMillis) throws IOException {
        Matcher name = nameOf(file);
        return Files.move(
                file,
                file.resolveSibling("%s.%s-%06x%s"
                        .formatted(
                                name.group(1),
                                STAMP.format(Instant.ofEpochMilli(writtenMillis)),
                                ThreadLocalRandom.current().nextInt(1 << 24),
                                name.group(2))));
    }

    private static Matcher nameOf(Path file) {
        Matcher name = NAME.matcher(String.valueOf(file.getFileName()));
        if (!name.matches()) {
            throw new IllegalStateException("no name in " + file);
        }
        return name;
    }
}
