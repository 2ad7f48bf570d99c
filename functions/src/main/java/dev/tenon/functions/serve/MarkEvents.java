package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.BrokerMark;
import dev.tenon.engine.BrokerMarks;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.StoreEngine;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.functions.sink.EventPoster;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Carries the pipelines' marks, as CloudEvents, to the Broker that events come from and back. */
final class MarkEvents {
    private static final String PARTITION = "knativekafkapartition";
    private static final String OFFSET = "knativekafkaoffset";

    private final Executor workers;
    private final Map<String, BrokerMarks> bySource = new HashMap<>();
    private volatile boolean sawKafka;
    private volatile boolean sawOtherBroker;

    MarkEvents(Executor workers) {
        this.workers = workers;
    }

    /** For use before the server starts. The Broker is empty until the pod is bound to it. */
    void postFor(StoreEngine engine, Optional<EventPoster> broker) {
        String source = Event.sourceOfMarks(engine.pipeline().name());
        bySource.put(source, engine.postMarks(new Poster(source, broker.orElse(null))));
    }

    /** Hears of an event for a feed, which tells what kind of Broker it came from. */
    void saw(Event event) {
        if (event.attributes().containsKey(PARTITION)) {
            sawKafka = true;
        } else {
            sawOtherBroker = true;
        }
    }

    /**
     * Commits a mark that has come back. One that cannot be committed is let go, since a retry would hold up its
     * partition and a later mark will do. Only the test of the Trigger's order fails.
     */
    CompletableFuture<Void> receive(Event event) {
        BrokerMarks marks = bySource.get(event.source());
        BrokerMark mark = BrokerMark.parse(event.id()).orElse(null);
        if (marks == null || mark == null) {
            return CompletableFuture.completedFuture(null);
        }
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        if (!marks.returned(mark, position(event))) {
                            throw new Refusal(
                                    Refusal.Reason.BUSY,
                                    "this mark is refused once, to see if the Trigger keeps order");
                        }
                    } catch (Refusal refusal) {
                        if (mark.kind() == BrokerMark.Kind.ORDER) {
                            throw refusal;
                        }
                    }
                },
                workers);
    }

    private static BrokerMark.@Nullable Position position(Event event) {
        String partition = event.attributes().getOrDefault(PARTITION, "");
        String offset = event.attributes().getOrDefault(OFFSET, "");
        return partition.matches("\\d{1,9}") && offset.matches("\\d{1,18}")
                ? new BrokerMark.Position(Integer.parseInt(partition), Long.parseLong(offset))
                : null;
    }

    private final class Poster implements BrokerMarks.Poster {
        private final String source;
        private final @Nullable EventPoster broker;

        Poster(String source, @Nullable EventPoster broker) {
            this.source = source;
            this.broker = broker;
        }

        @Override
        public CompletableFuture<Void> post(BrokerMark mark) {
            if (broker == null) {
                return CompletableFuture.failedFuture(new IOException("K_SINK is not set; check the SinkBinding"));
            }
            Map<String, String> headers = Map.of(
                    "ce-type", Event.MARK, "ce-source", source, "ce-id", mark.id(), "ce-partitionkey", mark.key());
            // With no data, its Kafka record would be a tombstone.
            return broker.post(headers, "{}".getBytes(UTF_8)).handle((status, thrown) -> {
                if (thrown != null || status / 100 != 2) {
                    String problem = thrown != null
                            ? EventPoster.describe(thrown)
                            : "it answers " + status
                                    + (status == 401 || status == 403 ? "; " + broker.loginAdvice() : "");
                    throw new CompletionException(new IOException(problem));
                }
                return null;
            });
        }

        /** Under {@code --sink}, a Broker of a class that Tenon does not know is at none of the addresses tried. */
        @Override
        public @Nullable String whyUnusable() {
            return sawOtherBroker && !sawKafka
                    ? "marks cannot be posted, and the events do not come from a Kafka broker"
                    : null;
        }
    }
}
