package dev.tenon.bench.bare;

import io.quarkus.funqy.Funq;
import io.quarkus.funqy.knative.events.CloudEvent;
import io.quarkus.funqy.knative.events.CloudEventMapping;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.redis.client.Command;
import io.vertx.mutiny.redis.client.Redis;
import io.vertx.mutiny.redis.client.Request;

/** The least that a function with state can do: it stores each event under its id. */
public class Bare {
    private final Redis redis;

    Bare(Redis redis) {
        this.redis = redis;
    }

    @Funq
    @CloudEventMapping(trigger = "*")
    public Uni<Void> store(CloudEvent<byte[]> event) {
        return redis.send(Request.cmd(Command.SET).arg(event.id()).arg(event.data()))
                .replaceWithVoid();
    }

    /** What Funqy itself costs for each event. */
    @Funq
    @CloudEventMapping(trigger = "any")
    public void doNothing(CloudEvent<byte[]> event) {}
}
