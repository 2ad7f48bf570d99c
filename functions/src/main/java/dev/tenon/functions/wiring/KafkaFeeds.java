package dev.tenon.functions.wiring;

import dev.tenon.connectors.kafka.KafkaPump;
import dev.tenon.connectors.kafka.RecordDecoder;
import dev.tenon.connectors.kafka.Subscription;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.run.Pump;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.formats.debezium.ChangeDecoder;
import dev.tenon.formats.debezium.EnvelopeDecoder;
import dev.tenon.functions.cli.HeapRoom;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Wires a pipeline's topics, which are read together so that they keep step. */
public final class KafkaFeeds {
    private KafkaFeeds() {}

    /** For {@code run}; {@code origins} has each feed's {@code from} by its name. */
    public static Optional<Pump> forRun(
            Pipeline pipeline, Map<String, From> origins, StateLocation state, Terminal terminal) {
        return pump(subscriptions(pipeline, feed -> origins.get(feed.name())), state, true, false, terminal);
    }

    /** A replica that takes no rows has a pump too: its ticks must know what is unread. */
    public static Optional<Pump> forServe(Pipeline pipeline, StateLocation state, boolean reads, Terminal terminal) {
        return pump(subscriptions(pipeline, Feed::from), state, reads, true, terminal);
    }

    /** A run that has the lease need not wait for its group to give it the partitions. */
    public static Optional<Pump> forScheduledRun(
            Pipeline pipeline, Map<String, From> origins, BooleanSupplier sourcesWait, Terminal terminal) {
        List<Subscription> subscriptions = subscriptions(pipeline, feed -> origins.get(feed.name()));
        return subscriptions.isEmpty()
                ? Optional.empty()
                : Optional.of(new KafkaPump(
                        subscriptions,
                        new KafkaPump.Setup(
                                true, true, false, true, sourcesWait, KafkaFeeds::decoder, terminal::warn)));
    }

    private static List<Subscription> subscriptions(Pipeline pipeline, Function<Feed, @Nullable From> origins) {
        List<Subscription> subscriptions = Subscription.of(pipeline, origins);
        if (!subscriptions.isEmpty() && pipeline.shards() > 1) {
            HeapRoom.expectLargeBatches();
        }
        return subscriptions;
    }

    private static Optional<Pump> pump(
            List<Subscription> subscriptions, StateLocation state, boolean reads, boolean waits, Terminal terminal) {
        return subscriptions.isEmpty()
                ? Optional.empty()
                : Optional.of(new KafkaPump(
                        subscriptions,
                        new KafkaPump.Setup(
                                state.isLasting(),
                                reads,
                                waits,
                                !state.isLasting(),
                                () -> false,
                                KafkaFeeds::decoder,
                                terminal::warn)));
    }

    public static RecordDecoder decoder(Feed feed) {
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
                Event event = StructuredMode.read(value, false).get(0);
                return rows.decode(
                        new Origin.Offset(origin.lane(), origin.offset(), new Origin.Event(event.source(), event.id())),
                        event.data(),
                        name -> event.attributes().containsKey(name)
                                ? event.attributes().get(name)
                                : attributes.apply(name));
            } catch (BadEvent bad) {
                return new Input.Unreadable(feed, origin, String.valueOf(bad.getMessage()), Json.excerpt(value));
            }
        };
    }

    /** Whether a record's value is a whole CloudEvent. */
    public static boolean isStructured(Function<String, @Nullable String> attributes) {
        String contentType = attributes.apply("datacontenttype");
        return contentType != null && contentType.toLowerCase(Locale.ROOT).startsWith("application/cloudevents");
    }
}
