package dev.tenon.blackbox.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Reply;
import dev.tenon.testkit.Await;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Posts events from several threads, to any replica, until each has had a 2xx; never again after that. */
final class Senders implements AutoCloseable {
    private static final int LANES = 4;
    /** More than so many events span more time than the watermark allows, and go as one batch. */
    private static final int ROUND_AT_MOST = Form.ORDERS_A_ROUND * 5;

    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

    private final Set<String> refusals = ConcurrentHashMap.newKeySet();
    private volatile List<Replica> replicas = List.of();
    private volatile boolean closed;

    void sendTo(Replica... targets) {
        replicas = List.of(targets);
    }

    /** A lane's events are all of one source, since a batch is refused if any of its events is. */
    void deliver(List<Event> events) {
        if (events.size() > ROUND_AT_MOST) {
            insist(events);
            return;
        }
        List<CompletableFuture<Void>> lanes = new ArrayList<>();
        for (int i = 0; i < LANES; i++) {
            int lane = i;
            List<Event> share =
                    events.stream().filter(event -> laneOf(event) == lane).toList();
            if (!share.isEmpty()) {
                lanes.add(CompletableFuture.runAsync(() -> insist(share), Threads.EXECUTOR));
            }
        }
        lanes.forEach(CompletableFuture::join);
    }

    /** Returns once a request has had a 503 that says this, since the last such call. */
    void awaitRefusal(String words) {
        try {
            Await.until("a 503 says: " + words, () -> refusals.stream().anyMatch(body -> body.contains(words)));
        } catch (AssertionError none) {
            throw new AssertionError(none.getMessage() + "; they said: " + refusals, none);
        }
        refusals.clear();
    }

    @Override
    public void close() {
        closed = true;
    }

    private static int laneOf(Event event) {
        return (event.type().equals(Traffic.ORDER) ? 0 : LANES / 2)
                + Math.floorMod(event.id().hashCode(), LANES / 2);
    }

    private void insist(List<Event> events) {
        while (!closed && !offer(events)) {
            Form.pause(RETRY_PAUSE);
        }
    }

    private boolean offer(List<Event> events) {
        List<Replica> targets = replicas;
        Replica replica = targets.get(ThreadLocalRandom.current().nextInt(targets.size()));
        Reply reply;
        try {
            reply = events.size() == 1 ? replica.post(events.get(0)) : replica.postBatch(events);
        } catch (UncheckedIOException replicaIsDown) {
            return false;
        }
        if (reply.status() != 503) {
            reply.expectSuccess();
            return true;
        }
        // A server that is shutting down answers by itself, with no body.
        if (!reply.body().isEmpty()) {
            assertThat(reply.headers().firstValue("Retry-After"))
                    .as(reply.body())
                    .isPresent();
            refusals.add(reply.body());
        }
        return false;
    }
}
