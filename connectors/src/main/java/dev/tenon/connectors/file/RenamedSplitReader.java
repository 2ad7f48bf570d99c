package dev.tenon.connectors.file;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.run.BoundedReader;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Gives a reader's inputs another split, so that the old split's offsets do not cause them to be skipped. */
public record RenamedSplitReader(BoundedReader reader, Split split) implements BoundedReader {
    @Override
    public Feed feed() {
        return reader.feed();
    }

    @Override
    public @Nullable Input next() throws IOException {
        Input input = reader.next();
        if (input instanceof Input.StreamRow row) {
            return new Input.StreamRow(row.feed(), moved(row.origin()), row.values(), row.raw());
        } else if (input instanceof Input.Change change) {
            return new Input.Change(change.feed(), moved(change.origin()), change.change(), change.raw());
        } else if (input instanceof Input.Unreadable bad) {
            return new Input.Unreadable(bad.feed(), moved(bad.origin()), bad.reason(), bad.raw())
                    .as(bad.isChange(), bad.sourceTable());
        } else if (input instanceof Input.Skipped skipped) {
            return new Input.Skipped(skipped.feed(), moved(skipped.origin()));
        }
        return input;
    }

    private Origin moved(Origin origin) {
        return origin instanceof Origin.Offset place ? new Origin.Offset(split, place.offset(), place.event()) : origin;
    }

    @Override
    public boolean ready() {
        return reader.ready();
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
