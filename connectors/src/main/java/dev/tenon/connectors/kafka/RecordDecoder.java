package dev.tenon.connectors.kafka;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a record, whose key and value are JSON or plain text by now, into an input of one feed. */
public interface RecordDecoder {
    /** The attributes are those of a binary CloudEvent, and the record's own, by their names in lower case. */
    Input decode(
            Origin.Offset origin,
            byte @Nullable [] key,
            byte @Nullable [] value,
            Function<String, @Nullable String> attributes);
}
