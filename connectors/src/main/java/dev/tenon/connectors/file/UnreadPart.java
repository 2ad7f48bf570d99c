package dev.tenon.connectors.file;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.FeedDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The records of one file between its checkpoint and where it ended when it was listed. It is open only while it is read. */
final class UnreadPart {
    final FileSet.Member file;
    final Split split;

    private final Feed feed;
    private final FeedDecoder decoder;
    private final FileCheckpoint start;
    private final RecordRange portion;
    private final long nowMicros;
    private @Nullable FileFeed records;
    private @Nullable Input head;
    private long nextLine;
    private long reachedMicros;

    UnreadPart(
            Feed feed,
            FeedDecoder decoder,
            FileSet.Member file,
            FileCheckpoint start,
            RecordRange.End end,
            long nowMicros) {
        this.feed = feed;
        this.decoder = decoder;
        this.file = file;
        this.start = start;
        this.nowMicros = nowMicros;
        split = new Split(start.split(), true);
        portion = new RecordRange(start.nextLine(), end);
        reachedMicros = start.greatestMicros();
    }

    /** Finds the first event time, and returns whether there is any record. */
    boolean peek() {
        try (FileFeed first = openFile()) {
            Input input = first.next();
            boolean hasAny = input != null;
            while (input != null
                    && timeOf(input) == Times.BEGINNING
                    && !(input instanceof Input.Change)
                    && feed.time().isPresent()) {
                input = first.next();
            }
            reachedMicros = Math.max(reachedMicros, input == null ? Times.BEGINNING : timeOf(input));
            return hasAny;
        }
    }

    /** Returns the greatest event time up to the next record. A row that is not late is within the delay of it. */
    long reachedMicros() {
        return reachedMicros;
    }

    /** Opens the file, and returns the input that must precede its records. */
    Input open() {
        records = openFile();
        head = records.next();
        return new Input.Resume(feed, split, start.greatestMicros());
    }

    boolean hasNext() {
        return head != null;
    }

    Input next() {
        Input input = requireNonNull(head);
        nextLine = ((Origin.Offset) requireNonNull(input.origin())).offset() + 1;
        head = requireNonNull(records).next();
        if (head != null) {
            reachedMicros = Math.max(reachedMicros, timeOf(head));
        }
        return input;
    }

    /** See {@link FileFeed#absence}; it is known only while the part is open. */
    Optional<String> absence() {
        return records == null ? Optional.empty() : records.absence();
    }

    /** Returns the checkpoint to store once all of the records have been taken. */
    FileCheckpoint end() {
        return start.at(nextLine, reachedMicros, !portion.isCut());
    }

    void close() {
        if (records != null) {
            records.close();
            records = null;
        }
    }

    private FileFeed openFile() {
        InputFile input = new InputFile(
                file.path().toString(), file.name(), OptionalLong.of(file.bytes()), this::openBytes, portion);
        return FileFeed.open(feed, input, split, decoder, FileEncoding.of(feed));
    }

    private InputStream openBytes() throws IOException {
        FileSet.Member now = FileSet.member(file.path(), file.name());
        if (!now.identity().equals(file.identity()) || now.bytes() < file.bytes()) {
            throw new FileError(file.path().toString(), "it was replaced during the run", "run again");
        }
        return new FirstBytes(file.path(), file.bytes());
    }

    /** Returns a record's event time, or the beginning of time if it has none or is too far in the future. */
    private long timeOf(Input input) {
        long time = input.eventTime().orElse(Times.BEGINNING);
        return time <= nowMicros || time - nowMicros <= Times.micros(((Source) feed).maxAhead())
                ? time
                : Times.BEGINNING;
    }
}
