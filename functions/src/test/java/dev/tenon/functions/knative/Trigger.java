package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.tools.wiring.Http;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A Trigger: its filter, and the delivery of one event with its retries and its dead-letter sink. */
final class Trigger {
    private static final Set<Integer> RETRIED = Set.of(404, 408, 409, 429);
    private static final JsonNode DEFAULT_DELIVERY = Manifests.JSON
            .createObjectNode()
            .put("retry", 10)
            .put("backoffPolicy", "exponential")
            .put("backoffDelay", "PT0.2S");

    private final Cluster cluster;
    private final JsonNode resource;
    private final JsonNode spec;
    private final JsonNode delivery;

    Trigger(Cluster cluster, JsonNode resource) {
        this.cluster = cluster;
        this.resource = resource;
        spec = resource.get("spec");
        delivery = spec.has("delivery") ? spec.get("delivery") : DEFAULT_DELIVERY;
    }

    boolean isOrdered() {
        return resource.at("/metadata/annotations")
                .path("kafka.eventing.knative.dev/delivery.order")
                .asText()
                .equals("ordered");
    }

    boolean matches(Event event) {
        return spec.has("filters")
                ? Manifests.each(spec.get("filters")).allMatch(filter -> passes(filter, event))
                : compare(
                        spec.at("/filter/attributes"),
                        event,
                        (value, wanted) -> wanted.isEmpty() || value.equals(wanted));
    }

    private static boolean passes(JsonNode filter, Event event) {
        assertThat(filter).as("a filter has one dialect").hasSize(1);
        String dialect = filter.fieldNames().next();
        JsonNode terms = filter.get(dialect);
        return switch (dialect) {
            case "exact" -> compare(terms, event, String::equals);
            case "prefix" -> compare(terms, event, String::startsWith);
            case "suffix" -> compare(terms, event, String::endsWith);
            case "all" -> Manifests.each(terms).allMatch(term -> passes(term, event));
            case "any" -> Manifests.each(terms).anyMatch(term -> passes(term, event));
            case "not" -> !passes(terms, event);
            default -> throw new AssertionError("the dialect " + dialect + " is not simulated");
        };
    }

    private static boolean compare(JsonNode wanted, Event event, BiPredicate<String, String> test) {
        return wanted.properties().stream().allMatch(term -> {
            String value = event.attributes().get(term.getKey());
            return value != null && test.test(value, term.getValue().asText());
        });
    }

    /**
     * Gives whether the subscriber or the dead-letter sink took the event.
     *
     * @param firstExponent 1 on the Kafka broker, whose first pause is twice {@code backoffDelay}; 0 in memory
     * @param abandoned true once the dispatcher has gone, after which nothing more is sent
     */
    CompletableFuture<Boolean> deliver(Event event, int firstExponent, BooleanSupplier abandoned) {
        Delivery under = new Delivery(event, firstExponent, abandoned);
        under.attempt(spec.get("subscriber"), event, 0, under::giveUp);
        return under.taken;
    }

    private final class Delivery {
        final CompletableFuture<Boolean> taken = new CompletableFuture<>();
        private final Event event;
        private final int firstExponent;
        private final BooleanSupplier abandoned;

        Delivery(Event event, int firstExponent, BooleanSupplier abandoned) {
            this.event = event;
            this.firstExponent = firstExponent;
            this.abandoned = abandoned;
        }

        void attempt(JsonNode destination, Event sent, int retries, Consumer<Http.Reply> failed) {
            send(destination, sent, reply -> {
                // A 2xx with a body that is no event is a failure.
                if (reply != null && reply.status() / 100 == 2 && reply.body().length == 0) {
                    taken.complete(true);
                } else if ((reply == null || reply.status() >= 500 || RETRIED.contains(reply.status()))
                        && retries < delivery.path("retry").asInt()) {
                    cluster.scheduler.after(pause(retries), () -> attempt(destination, sent, retries + 1, failed));
                } else {
                    failed.accept(reply);
                }
            });
        }

        private Duration pause(int retries) {
            boolean isLinear = delivery.path("backoffPolicy").asText().equals("linear");
            return Duration.parse(delivery.path("backoffDelay").asText("PT0.2S"))
                    .multipliedBy(isLinear ? retries + firstExponent : 1L << (retries + firstExponent));
        }

        private void giveUp(Http.Reply last) {
            if (!delivery.has("deadLetterSink")) {
                taken.complete(false);
                return;
            }
            Event dead = event.with("knativeerrordest", cluster.resolve(spec.get("subscriber")));
            if (last != null) {
                byte[] start = Arrays.copyOf(last.body(), Math.min(1024, last.body().length));
                dead = dead.with("knativeerrorcode", last.status())
                        .with("knativeerrordata", Base64.getEncoder().encodeToString(start));
            }
            // The dead-letter sink gets as many retries as the subscriber, after the same pauses.
            attempt(delivery.get("deadLetterSink"), dead, 0, reply -> taken.complete(false));
        }

        /** The reply is null after a timeout or a broken connection. */
        private void send(JsonNode destination, Event sent, Consumer<Http.Reply> then) {
            if (!abandoned.getAsBoolean()) {
                cluster.post(
                        resource,
                        destination,
                        sent,
                        Duration.parse(delivery.path("timeout").asText("PT600S")),
                        reply -> {
                            if (!abandoned.getAsBoolean()) {
                                then.accept(reply);
                            }
                        });
            }
        }
    }
}
