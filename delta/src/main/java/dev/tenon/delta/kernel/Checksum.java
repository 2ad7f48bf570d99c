package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * The checksum of the last commit that was read, to tell it from another with the same version. A table that is
 * restored from an old copy keeps its id, and may have been written to since.
 */
record Checksum(long version, int crc) {
    private static final String FACT = "last-commit";

    /** Computes a commit's checksum, or returns empty if the log does not have that commit. */
    static Optional<Checksum> of(TableDirectory table, long version) throws IOException {
        CRC32 crc = new CRC32();
        try (InputStream in = new CheckedInputStream(Files.newInputStream(table.commitFile(version)), crc)) {
            in.transferTo(OutputStream.nullOutputStream());
            return Optional.of(new Checksum(version, (int) crc.getValue()));
        } catch (NoSuchFileException gone) {
            return Optional.empty();
        }
    }

    static Optional<Checksum> stored(Status.FeedStatus feed) {
        return Optional.ofNullable(feed.facts().get(FACT))
                .map(both -> new Checksum(both >>> Integer.SIZE, both.intValue()));
    }

    /** Packs the version and the CRC into one stored value, so that a crash cannot separate them. */
    Input toStore(Feed feed) {
        return new Input.ReaderValue(feed, FACT, version << Integer.SIZE | Integer.toUnsignedLong(crc));
    }

    boolean differsIn(TableDirectory table) throws IOException {
        return of(table, version).filter(now -> now.crc != crc).isPresent();
    }
}
