package dev.tenon.connectors.file;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.run.BoundedReader;
import dev.tenon.formats.Decoders;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams the records of a file, a pipe or standard input to one thread. A bad record is an {@link Input.Unreadable}, and
 * reading goes on; a bad file is a {@link FileError}.
 */
public record FileFeed(Feed feed, InputFile file, Split split, DecompressedText bytes, FileFeed.Inputs inputs)
        implements BoundedReader {

    /** Opens a file ({@code -} is standard input) and checks its header. For a pipe, {@link #next} does the check. */
    public static FileFeed open(Feed feed, String path) {
        try {
            return open(feed, InputFile.find(path), Decoders.of(feed), FileEncoding.of(feed));
        } catch (FileError error) {
            throw error.atOpening();
        }
    }

    /** Opens each file of a folder or glob, or a lone file, and returns how many there are. */
    public static int tryEach(Feed feed, String path) {
        try {
            List<FileSet.Member> files = FileSet.list(path);
            files.forEach(file -> open(feed, file.path().toString()).close());
            return files.size();
        } catch (FileError error) {
            throw error.atOpening();
        }
    }

    static FileFeed open(Feed feed, InputFile file, FeedDecoder decoder, FileEncoding encoding) {
        return open(feed, file, new Split(file.name(), true), decoder, encoding);
    }

    static FileFeed open(Feed feed, InputFile file, Split split, FeedDecoder decoder, FileEncoding encoding) {
        DecompressedText bytes = new DecompressedText(file, decoder.rows().limits(), encoding);
        Supplier<Inputs> opener = () -> {
            Lines lines = new Lines(bytes, decoder.rows().limits());
            return JsonRecords.isJson(file, lines)
                    ? new JsonInputs(feed, split, decoder, lines, file.label())
                    : CsvInputs.open(feed, split, decoder, file, lines, encoding);
        };
        try {
            Inputs inputs =
                    file.isRegular() ? opener.get() : PipeReader.start(file.label(), opener, bytes::textBytesRead);
            return new FileFeed(feed, file, split, bytes, inputs);
        } catch (FileError e) {
            bytes.close();
            throw e;
        }
    }

    /** Returns the reader for state with these offsets. A file resumes, while a pipe's new rows get a new split. */
    public BoundedReader after(Map<String, Long> offsets) {
        if (file.isRegular() || !offsets.containsKey(split.name())) {
            return this;
        }
        return new RenamedSplitReader(this, new Split(split.name() + "#" + (offsets.size() + 1), true));
    }

    /** The next record, whose offset is its line; null at the end. It never gives {@link Input.End}. */
    @Override
    public @Nullable Input next() {
        return inputs.next();
    }

    /** A message for the user, if the file has been read to its end and had some column in none of its records. */
    public Optional<String> absence() {
        return inputs.absence().map(text -> file.label() + ": " + text);
    }

    /** Returns false if {@link #next} would block on a pipe. */
    @Override
    public boolean ready() {
        return !(inputs instanceof PipeReader pipe) || pipe.ready();
    }

    /** How much of the file has been read, before any unpacking. Any thread may ask. */
    public long bytesRead() {
        return bytes.storedBytesRead();
    }

    /** Returns the file's size, or empty for a pipe. */
    public OptionalLong size() {
        return file.size();
    }

    @Override
    public void close() {
        if (inputs instanceof PipeReader pipe) {
            pipe.stop();
        }
        bytes.close();
    }

    /** A file's records, decoded one after another. */
    interface Inputs {
        /** Returns the next record, or null at the end. */
        @Nullable
        Input next();

        /** Once the file has ended, returns the cause and the fix if a required column was in none of its records. */
        default Optional<String> absence() {
            return Optional.empty();
        }
    }
}
