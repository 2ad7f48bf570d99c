package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.formats.debezium.EnvelopeDecoder;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a record into an input of one feed, after {@link RegistryDeserializer} has read its key and value. */
public interface RecordDecoder {
    /** Decodes a record. The attributes are its binary CloudEvent attributes and Kafka metadata, by lower-case name. */
    Input decode(
            Origin.Offset origin,
            @Nullable RawRecord key,
            @Nullable RawRecord value,
            Function<String, @Nullable String> attributes);

    static RecordDecoder of(Feed feed) {
        if (feed instanceof Table table) {
            return new ChangeDecoder(table)::decode;
        }
        EnvelopeDecoder rows = new EnvelopeDecoder((Source) feed);
        return (origin, key, value, attributes) -> {
            if (value == null) {
                return rows.tombstone(origin);
            }
            if (!isStructured(attributes)) {
                return rows.decode(origin, value, attributes);
            }
            try {
                Event event = StructuredMode.read(value.text(), false).get(0);
                Origin.Event id = new Origin.Event(event.source(), event.id());
                Map<String, String> own = event.attributes();
                return rows.decode(
                        new Origin.Offset(origin.split(), origin.offset(), id),
                        event.data(),
                        name -> own.containsKey(name) ? own.get(name) : attributes.apply(name));
            } catch (BadEvent bad) {
                return new Input.Unreadable(feed, origin, String.valueOf(bad.getMessage()), Json.excerpt(value.text()));
            }
        };
    }

    /** Whether a record's value is a whole CloudEvent. */
    static boolean isStructured(Function<String, @Nullable String> attributes) {
        String contentType = attributes.apply("datacontenttype");
        return contentType != null && contentType.toLowerCase(Locale.ROOT).startsWith("application/cloudevents");
    }
}
