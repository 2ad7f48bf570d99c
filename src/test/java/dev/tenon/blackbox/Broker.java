package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.testkit.Await;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Random;

/** Delivers as an event broker does: to any replica, in either mode, again and again until one takes the event. */
public record Broker(List<Replica> replicas) {
    private static final double STRUCTURED_SHARE = 0.3;

    public void deliver(Event event, Random random) {
        Await.until("a replica takes " + event, () -> offer(event, random));
    }

    private boolean offer(Event event, Random random) {
        Replica replica = replicas.get(random.nextInt(replicas.size()));
        Reply reply;
        try {
            reply = random.nextDouble() < STRUCTURED_SHARE ? replica.postStructured(event) : replica.post(event);
        } catch (UncheckedIOException replicaIsDown) {
            return false;
        }
        if (reply.status() >= 500 || reply.status() == 429) {
            return false;
        }
        assertThat(reply.status())
                .as("the answer to %s: %s", event, reply.body())
                .isBetween(200, 299);
        return true;
    }
}
