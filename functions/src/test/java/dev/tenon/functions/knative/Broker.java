package dev.tenon.functions.knative;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A Broker of either class. */
public abstract sealed class Broker permits KafkaBroker, InMemoryBroker {
    final Cluster cluster;
    private final List<Event> posted = new ArrayList<>();
    private Predicate<Event> lost = event -> false;
    private int unauthorized;

    Broker(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Every event that was let in, with each of its copies. */
    public List<Event> posted() {
        return posted;
    }

    /** The number of posts that were answered 401. */
    public int unauthorized() {
        return unauthorized;
    }

    /** From now on, such events are accepted and never delivered. */
    public void lose(Predicate<Event> events) {
        lost = events;
    }

    /** Replaces any Trigger of this name. */
    abstract void subscribe(String name, Trigger trigger);

    abstract void take(Event event, Network.Call call);

    final void receive(Network.Call call, String audience) {
        Optional<Event> event = Event.in(call.request());
        if (cluster.hasOidc() && !cluster.issuer.admits(call, audience)) {
            unauthorized++;
            call.answer(401);
        } else if (event.isEmpty()) {
            call.answer(400);
        } else {
            posted.add(event.get());
            if (lost.test(event.get())) {
                call.answer(202);
            } else {
                take(event.get(), call);
            }
        }
    }
}
