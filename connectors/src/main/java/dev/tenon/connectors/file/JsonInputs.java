package dev.tenon.connectors.file;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.FoundColumns;
import dev.tenon.engine.decode.Json;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The records of a JSON file, decoded. */
final class JsonInputs implements FileFeed.Inputs {
    private final Feed feed;
    private final Split split;
    private final FeedDecoder decoder;
    private final Lines lines;
    private final JsonRecords records;
    private final FoundColumns found;
    private boolean ended;

    JsonInputs(Feed feed, Split split, FeedDecoder decoder, Lines lines, String label) {
        this.feed = feed;
        this.split = split;
        this.decoder = decoder;
        this.lines = lines;
        this.records = new JsonRecords(label, lines);
        this.found = new FoundColumns(decoder.rows());
    }

    @Override
    public @Nullable Input next() {
        Lines.Line record = records.next();
        while (record != null && lines.portion().skips(record.number())) {
            if (!found.hasAll()) {
                // An earlier run has taken this record, but it may be the only one that has some column.
                decode(record);
            }
            record = records.next();
        }
        ended = record == null;
        return record == null ? null : decode(record);
    }

    private Input decode(Lines.Line record) {
        Origin origin = new Origin.Offset(split, record.number());
        if (record.tooLong()) {
            String text = Json.excerpt(record.bytes());
            return new Input.Unreadable(feed, origin, lines.tooLongReason(), text)
                    .as(decoder.mayBeChange(origin, text), null);
        }
        return found.hasAll()
                ? decoder.decode(origin, record.bytes(), FeedDecoder.NO_ATTRIBUTES)
                : found.noting(() -> decoder.decode(origin, record.bytes(), FeedDecoder.NO_ATTRIBUTES));
    }

    @Override
    public Optional<String> absence() {
        return ended ? found.absence() : Optional.empty();
    }
}
