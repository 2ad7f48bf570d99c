package dev.tenon.functions.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.tools.status.JsonObject;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.CompletableFuture;

/** Writes HTTP responses. */
final class Replies {
    private Replies() {}

    /** Replies 204 when the work is done. A broker would read a body or a {@code ce-} header as an event. */
    static void whenDone(RoutingContext request, CompletableFuture<Void> work) {
        Future.fromCompletionStage(work, request.vertx().getOrCreateContext())
                .onSuccess(done -> request.response().setStatusCode(204).end())
                .onFailure(request::fail);
    }

    static void text(RoutingContext request, int status, String message) {
        send(request, status, "text/plain; charset=utf-8", (message + "\n").getBytes(UTF_8));
    }

    static void json(RoutingContext request, Object value) {
        send(request, 200, "application/json", JsonObject.line(value));
    }

    static void reject(RoutingContext request, Requests.Rejection rejection) {
        request.response().headers().addAll(rejection.headers());
        text(request, rejection.status(), rejection.reason());
    }

    static void send(RoutingContext request, int status, String contentType, byte[] body) {
        request.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, contentType)
                .putHeader("X-Content-Type-Options", "nosniff")
                .end(Buffer.buffer(body));
    }
}
