package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.BrokerMark;
import dev.tenon.engine.BrokerMarks;
import dev.tenon.engine.Engine;
import dev.tenon.formats.cloudevents.Event;
import dev.tenon.state.Refusal;
import dev.tenon.tools.sink.EventPoster;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries the pipelines' marks, as CloudEvents, to the Broker that events come from and back. */
final class MarkEvents {
    private static final String PARTITION = "knativekafkapartition";
    private static final String OFFSET = "knativekafkaoffset";

    /** The statuses that mean the Broker refuses marks. An outage of Kafka gives a 503 or no answer instead. */
    private static final Set<Integer> REFUSALS = Set.of(401, 403, 404);

    private final Executor workers;
    private final Consumer<String> warnings;
    private final Map<String, BrokerMarks> bySource = new HashMap<>();
    private final Set<Engine> denied = ConcurrentHashMap.newKeySet();
    private volatile boolean sawKafka;
    private volatile boolean sawOtherBroker;

    MarkEvents(Executor workers, Consumer<String> warnings) {
        this.workers = workers;
        this.warnings = warnings;
    }

    /** Makes an engine post marks. Call it before the server starts. The Broker is empty until the pod is bound. */
    void postFor(Engine engine, Optional<EventPoster> broker) {
        String source = Event.sourceOfMarks(engine.pipeline().name());
        bySource.put(source, engine.postMarks(new Poster(engine, source, broker.orElse(null))));
    }

    /** Returns whether, since the last call, a mark has failed for lack of an address, a token or a permission. */
    boolean wasDenied(Engine engine) {
        return denied.remove(engine);
    }

    /** Records whether a feed's event came from a Kafka broker. */
    void saw(Event event) {
        if (event.attributes().containsKey(PARTITION)) {
            sawKafka = true;
        } else {
            sawOtherBroker = true;
        }
    }

    /**
     * Commits a mark that has come back. One that cannot be committed is dropped, since a retry would hold up its
     * partition and a later mark replaces it. The future fails only for the marks that test the Trigger's order.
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
        private final Engine engine;
        private final String source;
        private final @Nullable EventPoster broker;
        private final AtomicBoolean isFailing = new AtomicBoolean();
        private volatile @Nullable String refusal;

        Poster(Engine engine, String source, @Nullable EventPoster broker) {
            this.engine = engine;
            this.source = source;
            this.broker = broker;
        }

        @Override
        public CompletableFuture<Void> post(BrokerMark mark) {
            if (broker == null) {
                denied.add(engine);
                return CompletableFuture.failedFuture(failure("K_SINK is not set; check the SinkBinding"));
            }
            Map<String, String> headers = Map.of(
                    "ce-type", Event.MARK, "ce-source", source, "ce-id", mark.id(), "ce-partitionkey", mark.key());
            // With no data, its Kafka record would be a tombstone.
            return broker.post(headers, "{}".getBytes(UTF_8)).handle((status, thrown) -> {
                refusal = null;
                if (thrown != null) {
                    throw new CompletionException(failure(broker.whyFailed(thrown)));
                } else if (status / 100 != 2) {
                    throw new CompletionException(failure(answered(status, broker)));
                }
                isFailing.set(false);
                return null;
            });
        }

        private String answered(int status, EventPoster poster) {
            String problem =
                    "it answers " + status + (status == 401 || status == 403 ? "; " + poster.loginAdvice() : "");
            if (REFUSALS.contains(status)) {
                refusal = "the Broker refuses marks: " + problem;
                denied.add(engine);
            }
            return problem;
        }

        /** Logs the first of a series of failures, because the status may not be readable without a token. */
        private IOException failure(String problem) {
            if (!isFailing.getAndSet(true)) {
                warnings.accept(
                        "the Broker did not take a mark of %s, so rows that wait for the watermark are delayed: %s"
                                .formatted(engine.pipeline().name(), problem));
            }
            return new IOException(problem);
        }

        /**
         * Explains why marks cannot be used, or returns null. Under {@code --sink}, a Broker of a class that Tenon does
         * not know is at none of the addresses that it tries.
         */
        @Override
        public @Nullable String whyUnusable() {
            return sawOtherBroker && !sawKafka
                    ? "marks cannot be posted, and the events do not come from a Kafka broker"
                    : refusal;
        }
    }
}
