package dev.tenon.functions.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.formats.cloudevents.HeaderValues;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.TimeoutException;

/** Posts single binary-mode events to {@code K_SINK}, over connections that all pipelines share. */
final class EventPoster {
    private static final int CONNECTIONS = 64;
    private static final long TIMEOUT_MILLIS = 5_000;
    /** Under the five seconds after which many servers close a quiet connection, lest both happen at once. */
    private static final int KEEP_ALIVE_SECONDS = 4;

    private final Vertx vertx;
    private final Context context;
    private final HttpClient client;
    private final RequestOptions target;
    private final MultiMap commonHeaders = MultiMap.caseInsensitiveMultiMap();

    EventPoster(Vertx vertx, SinkBinding binding) {
        this.vertx = vertx;
        context = vertx.getOrCreateContext();
        try {
            target = new RequestOptions()
                    .setMethod(HttpMethod.POST)
                    .setAbsoluteURI(binding.address().toASCIIString());
        } catch (VertxException malformed) {
            throw SinkBinding.notAnAddress();
        }
        if (!target.getURI().startsWith("/")) {
            target.setURI("/" + target.getURI());
        }
        HttpClientOptions options = new HttpClientOptions()
                .setConnectTimeout((int) TIMEOUT_MILLIS)
                .setKeepAliveTimeout(KEEP_ALIVE_SECONDS)
                .setSsl(binding.isSecure());
        binding.certificates()
                .ifPresent(pem -> options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(pem))));
        client = vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(CONNECTIONS));
        commonHeaders.set("content-type", "application/json").set("ce-specversion", "1.0");
        binding.extensions().forEach((name, value) -> commonHeaders.set("ce-" + name, HeaderValues.encode(value)));
        String credentials = binding.address().getUserInfo();
        if (credentials != null) {
            commonHeaders.set(
                    "authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
    }

    /** Runs a task on the one event loop on which {@link #post} is called and completes. */
    void execute(Runnable task) {
        context.runOnContext(ignored -> task.run());
    }

    /** Gives the reply's status, or fails, within two timeouts: one for a connection, one for the exchange. */
    Future<Integer> post(Map<String, String> attributeHeaders, byte[] data) {
        // A client that the shutdown has closed throws; as a failure, that leaves the event in the outbox.
        return Future.<Void>succeededFuture()
                .compose(unused -> client.request(new RequestOptions(target).setConnectTimeout(TIMEOUT_MILLIS)))
                .compose(request -> {
                    request.headers().addAll(commonHeaders).addAll(attributeHeaders);
                    return exchange(request, data);
                });
    }

    private Future<Integer> exchange(HttpClientRequest request, byte[] data) {
        long timer = vertx.setTimer(
                TIMEOUT_MILLIS,
                id -> request.reset(0, new TimeoutException("no answer within " + TIMEOUT_MILLIS / 1000 + " s")));
        // The reply's failure is the one that counts; without a handler here, Vert.x would log it as well.
        request.exceptionHandler(ignored -> {});
        return request.send(Buffer.buffer(data))
                .compose(reply -> reply.end().map(reply.statusCode()))
                .onComplete(ignored -> vertx.cancelTimer(timer))
                .recover(thrown ->
                        Future.failedFuture(thrown.getCause() instanceof TimeoutException late ? late : thrown));
    }
}
