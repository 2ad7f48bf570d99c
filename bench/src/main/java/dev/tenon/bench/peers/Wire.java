package dev.tenon.bench.peers;

import dev.tenon.bench.peers.Topic.Event;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.function.UnaryOperator;

/** Both ends of a function: it posts single binary-mode CloudEvents on 64 connections, and is the sink. */
final class Wire implements AutoCloseable {
    private static final int CONNECTIONS = 64;
    private static final String HOST = "127.0.0.1";

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Context loop = vertx.getOrCreateContext();
    private final HttpClient client = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(CONNECTIONS));
    private final int port;
    private final UnaryOperator<String> types;
    private final int sinkPort;

    /** @param types gives an event's CloudEvents type, from that of its topic */
    Wire(int port, UnaryOperator<String> types, Consumer<byte[]> sink) {
        this.port = port;
        this.types = types;
        sinkPort = await(vertx.createHttpServer()
                        .requestHandler(request -> request.body().onSuccess(body -> {
                            sink.accept(body.getBytes());
                            request.response().setStatusCode(202).end();
                        }))
                        .listen(0, HOST))
                .actualPort();
    }

    String sinkUrl() {
        return "http://" + HOST + ":" + sinkPort;
    }

    /** Each connection sends its next event when the last has been answered. */
    void postAll(List<Event> events) {
        Batch batch = new Batch(events.size());
        Iterator<Event> unsent = events.iterator();
        loop.runOnContext(start -> {
            for (int connection = 0; connection < CONNECTIONS; connection++) {
                postNext(unsent, batch);
            }
        });
        batch.done.join();
    }

    private void postNext(Iterator<Event> unsent, Batch batch) {
        if (unsent.hasNext()) {
            batch.post(unsent.next()).onSuccess(answered -> postNext(unsent, batch));
        }
    }

    /** Sends each event when it is due, whether or not the earlier ones have been answered. */
    void postPaced(List<Event> events, IntToLongFunction dueNanos) {
        Batch batch = new Batch(events.size());
        loop.runOnContext(start -> vertx.setPeriodic(1, timer -> {
            while (batch.sent < events.size() && dueNanos.applyAsLong(batch.sent) <= System.nanoTime()) {
                batch.post(events.get(batch.sent));
            }
            if (batch.done.isDone()) {
                vertx.cancelTimer(timer);
            }
        }));
        batch.done.join();
    }

    private static <T> T await(Future<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        await(vertx.close());
    }

    /** Counts answers, on the event loop. Any but a 2xx ends the benchmark. */
    private final class Batch {
        final CompletableFuture<Void> done = new CompletableFuture<Void>().orTimeout(1, TimeUnit.HOURS);
        private final int size;
        private int sent;
        private int answered;

        Batch(int size) {
            this.size = size;
        }

        Future<Integer> post(Event event) {
            sent++;
            return client.request(HttpMethod.POST, port, HOST, "/")
                    .compose(request -> request.putHeader("content-type", "application/json")
                            .putHeader("ce-specversion", "1.0")
                            .putHeader("ce-source", "/shop/" + event.type())
                            .putHeader("ce-type", types.apply(event.type()))
                            .putHeader("ce-id", event.key())
                            .send(Buffer.buffer(event.json())))
                    .compose(reply -> reply.end().map(reply.statusCode()))
                    .onFailure(done::completeExceptionally)
                    .onSuccess(status -> {
                        if (status / 100 != 2) {
                            done.completeExceptionally(new IllegalStateException(event + " was answered " + status));
                        } else if (++answered == size) {
                            done.complete(null);
                        }
                    });
        }
    }
}
