package dev.tenon.tools.wiring;

import dev.tenon.core.value.Durations;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.Request;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;

/** Outgoing HTTP over a pool of connections. */
final class VertxHttp implements Http {
    private static final int CONNECTIONS = 64;
    private static final int KEPT_REPLY_BYTES = 1 << 20;
    /** Many servers close an idle connection after five seconds, and a request must not race with that. */
    private static final int KEEP_ALIVE_SECONDS = 4;

    private static final int CONNECT_MILLIS = 5_000;

    private final Vertx vertx;
    private final Context context;
    private final HttpClient client;

    VertxHttp(Vertx vertx, Optional<String> certificates) {
        this.vertx = vertx;
        context = vertx.getOrCreateContext();
        HttpClientOptions options =
                new HttpClientOptions().setConnectTimeout(CONNECT_MILLIS).setKeepAliveTimeout(KEEP_ALIVE_SECONDS);
        certificates.ifPresent(pem -> options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(pem))));
        client = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(CONNECTIONS));
    }

    @Override
    public void execute(Runnable task) {
        context.runOnContext(ignored -> task.run());
    }

    @Override
    public CompletableFuture<Reply> send(Request request) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        try {
            // A client that the shutdown has closed throws; inside compose, that becomes a failure.
            execute(() -> Future.<Void>succeededFuture()
                    .compose(unused -> client.request(target(request)))
                    .compose(connected -> exchange(connected, request))
                    .onComplete(reply::complete, reply::completeExceptionally));
        } catch (RejectedExecutionException shutDown) {
            reply.completeExceptionally(shutDown);
        }
        return reply;
    }

    private static RequestOptions target(Request request) {
        RequestOptions target = new RequestOptions()
                .setMethod(HttpMethod.valueOf(request.method()))
                .setAbsoluteURI(request.address().toASCIIString())
                .setConnectTimeout(request.timeout().toMillis());
        return target.getURI().startsWith("/") ? target : target.setURI("/" + target.getURI());
    }

    private Future<Reply> exchange(HttpClientRequest connected, Request request) {
        connected.headers().addAll(request.headers());
        long timer = vertx.setTimer(
                request.timeout().toMillis(),
                id -> connected.reset(
                        0, new TimeoutException("no answer within " + Durations.format(request.timeout()))));
        // The reply's failure is the one that counts; without a handler here, Vert.x would log it as well.
        connected.exceptionHandler(ignored -> {});
        return connected
                .send(Buffer.buffer(request.body()))
                .compose(VertxHttp::read)
                .onComplete(ignored -> vertx.cancelTimer(timer))
                .recover(thrown ->
                        Future.failedFuture(thrown.getCause() instanceof TimeoutException late ? late : thrown));
    }

    private static Future<Reply> read(HttpClientResponse response) {
        Buffer body = Buffer.buffer();
        response.handler(part -> {
            if (body.length() < KEPT_REPLY_BYTES) {
                body.appendBuffer(part);
            }
        });
        return response.end().map(ended -> new Reply(response.statusCode(), body.getBytes()));
    }
}
