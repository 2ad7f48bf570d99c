package dev.tenon.tools.wiring;

import dev.tenon.connectors.file.FileError;
import dev.tenon.connectors.file.FileFeed;
import dev.tenon.connectors.file.FileSet;
import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.run.BoundedReader;
import dev.tenon.formats.Decoders;
import dev.tenon.tools.cli.Failure;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A file, a pipe or standard input as a {@link BoundedReader}. */
public final class FileFeedReader implements BoundedReader {
    private final Feed feed;
    private final String path;
    private final FileFeed file;

    private FileFeedReader(Feed feed, String path, FileFeed file) {
        this.feed = feed;
        this.path = path;
        this.file = file;
    }

    public static FileFeedReader open(Feed feed, String path) {
        try {
            return new FileFeedReader(feed, path, FileFeed.open(feed, path, Decoders.of(feed)));
        } catch (FileError error) {
            throw atOpening(error);
        }
    }

    /**
     * Converts an error from opening a file. A missing file is a usage error, while one that does not fit the feed
     * fails the run, however early that is found.
     */
    public static Failure atOpening(FileError error) {
        String message = String.valueOf(error.getMessage());
        return error.kind() == FileError.Kind.FILE ? Failure.wrongCall(message) : Failure.failed(message);
    }

    /** Opens each file of a folder or glob, or a lone file, and returns how many there are. */
    public static int tryEach(Feed feed, String path) {
        try {
            List<FileSet.Member> files = FileSet.list(path);
            files.forEach(file -> open(feed, file.path().toString()).close());
            return files.size();
        } catch (FileError error) {
            throw atOpening(error);
        }
    }

    @Override
    public Feed feed() {
        return feed;
    }

    public String path() {
        return path;
    }

    public Split split() {
        return file.split();
    }

    /** See {@link FileFeed#absence}. */
    public Optional<String> absence() {
        return file.absence();
    }

    /** Returns the file's size, or empty for a pipe. */
    public OptionalLong size() {
        return file.size();
    }

    public long bytesRead() {
        return file.bytesRead();
    }

    @Override
    public @Nullable Input next() {
        return file.next();
    }

    @Override
    public boolean ready() {
        return file.ready();
    }

    @Override
    public void close() {
        file.close();
    }

    /**
     * The reader to use on state that has these offsets. A file resumes where it was left. A pipe need not give the
     * same rows again, so it gets a split of its own and nothing of it is skipped.
     */
    public BoundedReader after(Map<String, Long> offsets) {
        if (size().isPresent() || !offsets.containsKey(split().name())) {
            return this;
        }
        return new RenamedSplitReader(this, new Split(split().name() + "#" + (offsets.size() + 1), true));
    }
}
