package dev.tenon.functions.knative;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The default class of Broker. It stores nothing: the sender is answered when every subscriber has been served, any
 * failure is a 500, and the retries end when the sender hangs up.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
final class InMemoryBroker extends Broker {
    private final Map<String, Trigger> triggers = new LinkedHashMap<>();

    InMemoryBroker(Cluster cluster) {
        super(cluster);
    }

    @Override
    void subscribe(String name, Trigger trigger) {
        triggers.put(name, trigger);
    }

    @Override
    void take(Event event, Network.Call call) {
        Event stamped = event.with("knativearrivaltime", cluster.now());
        triggers.values().stream()
                .filter(trigger -> trigger.matches(event))
                .map(trigger -> trigger.deliver(stamped, 0, call.reply()::isDone))
                .reduce(
                        CompletableFuture.completedFuture(true),
                        (one, other) -> one.thenCombine(other, Boolean::logicalAnd))
                .thenAccept(taken -> call.answer(taken ? 202 : 500));
    }
}
