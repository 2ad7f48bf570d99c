package dev.tenon.blackbox.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Reply;
import dev.tenon.blackbox.Sink;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.StreamSupport;

/** A Kafka broker of one partition, and a PingSource, over real HTTP. All that they know comes from the cluster's resources. */
final class Eventing implements AutoCloseable {
    /** What befalls one attempt. */
    enum Fault {
        NONE,
        REQUEST_LOST,
        REPLY_LOST
    }

    private static final int IN_FLIGHT = 99;
    private static final int BROKEN_CONNECTION = 502;
    private static final Set<Integer> RETRIED = Set.of(404, 408, 409, 429);

    private final Cluster cluster;
    private final Map<JsonNode, ExecutorService> consumers = new ConcurrentHashMap<>();
    private final AtomicInteger offsets = new AtomicInteger();

    Eventing(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Completes when each Trigger that matches is done with the event. The faults are those of its first attempts. */
    synchronized CompletableFuture<Void> publish(Message sent, List<Fault> faults) {
        Message stored = sent.with("knativekafkapartition", "0")
                .with("knativekafkaoffset", Integer.toString(offsets.getAndIncrement()));
        return CompletableFuture.allOf(matching(sent.attributes()).stream()
                .map(trigger -> CompletableFuture.runAsync(
                        () -> deliver(trigger.get("spec"), stored, faults), consumer(trigger)))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Takes what a pod posts to the Broker, and gives the status. */
    @SuppressWarnings("FutureReturnValueIgnored") // The Broker answers once the event is stored.
    int receive(Sink.Received posted) {
        Map<String, String> attributes = new HashMap<>();
        posted.headers().keySet().stream()
                .filter(name -> name.startsWith("ce-"))
                .forEach(name ->
                        attributes.put(name.substring(3), posted.headers().get(name)));
        publish(new Message(attributes, posted.headers().getOrDefault("content-type", ""), posted.body()), List.of());
        return 202;
    }

    List<JsonNode> matching(Map<String, String> attributes) {
        return cluster.all("Trigger").stream()
                .filter(trigger -> trigger.get("spec").has("filters")
                        ? passes(trigger.at("/spec/filters/0"), attributes)
                        : hasAll(trigger.requiredAt("/spec/filter/attributes"), attributes))
                .toList();
    }

    private static boolean passes(JsonNode filter, Map<String, String> attributes) {
        if (filter.has("exact")) {
            return hasAll(filter.get("exact"), attributes);
        }
        var terms = StreamSupport.stream(filter.elements().next().spliterator(), false);
        return filter.has("any")
                ? terms.anyMatch(term -> passes(term, attributes))
                : terms.allMatch(term -> passes(term, attributes));
    }

    private static boolean hasAll(JsonNode wanted, Map<String, String> attributes) {
        return wanted.properties().stream()
                .allMatch(term -> term.getValue().asText().equals(attributes.get(term.getKey())));
    }

    /** Sends one tick, with no body and no content type, and gives the status. */
    int ping() {
        JsonNode source = cluster.all("PingSource").get(0);
        Map<String, String> headers = Map.of(
                "Ce-Specversion",
                "1.0",
                "Ce-Id",
                UUID.randomUUID().toString(),
                "Ce-Type",
                "dev.knative.sources.ping",
                "Ce-Source",
                "/apis/v1/namespaces/shop/pingsources/"
                        + source.at("/metadata/name").asText(),
                "Ce-Time",
                Instant.now().toString());
        return send(cluster.route(source.at("/spec/sink")), headers, "");
    }

    @Override
    public void close() {
        consumers.values().forEach(ExecutorService::shutdownNow);
    }

    private static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private Executor consumer(JsonNode trigger) {
        boolean ordered = trigger.at("/metadata/annotations")
                .path("kafka.eventing.knative.dev/delivery.order")
                .asText()
                .equals("ordered");
        return consumers.computeIfAbsent(trigger, key -> Executors.newFixedThreadPool(ordered ? 1 : IN_FLIGHT));
    }

    private void deliver(JsonNode trigger, Message event, List<Fault> faults) {
        JsonNode delivery = trigger.get("delivery");
        int status = 0;
        for (int attempt = 0; attempt <= delivery.get("retry").asInt(); attempt++) {
            if (attempt > 0) {
                pause(Duration.parse(delivery.get("backoffDelay").asText()).multipliedBy(1L << attempt));
            }
            Fault fault = attempt < faults.size() ? faults.get(attempt) : Fault.NONE;
            int answer = fault == Fault.REQUEST_LOST
                    ? 0
                    : send(cluster.route(trigger.get("subscriber")), event.headers(), event.body());
            status = fault == Fault.NONE ? answer : BROKEN_CONNECTION;
            if (status / 100 == 2) {
                return;
            } else if (status < 500 && !RETRIED.contains(status)) {
                break;
            }
        }
        Message dead = event.with("knativeerrorcode", Integer.toString(status));
        assertThat(send(cluster.route(delivery.get("deadLetterSink")), dead.headers(), dead.body()))
                .isEqualTo(202);
    }

    private static int send(Replica pod, Map<String, String> headers, String body) {
        Reply reply;
        try {
            reply = pod.post("/", headers, body);
        } catch (UncheckedIOException broken) {
            return BROKEN_CONNECTION;
        }
        if (reply.isSuccess()) {
            assertThat(reply.body())
                    .as("a broker would take a body for a reply event")
                    .isEmpty();
            assertThat(reply.headers().map().keySet())
                    .noneMatch(name -> name.toLowerCase(Locale.ROOT).startsWith("ce-"));
        }
        return reply.status();
    }
}
