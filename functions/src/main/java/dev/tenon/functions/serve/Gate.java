package dev.tenon.functions.serve;

import dev.tenon.engine.Refusal;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.functions.cli.Errors;
import dev.tenon.functions.cli.Sizes;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;

/** Sees each request first, before its body is read, and last, if it fails. */
@Singleton
final class Gate {

    private final Deployment deployment;
    private final BodyRoom room;

    Gate(Service service) {
        deployment = service.deployment();
        room = new BodyRoom(deployment.maxRequestBytes());
    }

    void register(@Observes Router router) {
        router.route().order(Integer.MIN_VALUE).handler(this::admit).failureHandler(this::explain);
    }

    private void admit(RoutingContext request) {
        Optional<Access.Denial> denial = deployment
                .access()
                .deny(
                        request.request().method(),
                        request.normalizedPath(),
                        request.request().getHeader(HttpHeaders.AUTHORIZATION));
        if (denial.isPresent()) {
            request.response().putHeader("WWW-Authenticate", "Bearer");
            Replies.text(request, denial.get().status(), denial.get().reason());
            request.request().resume();
            return;
        }
        String mediaType = FrontRoute.mediaType(request);
        if (mediaType.startsWith("application/x-www-form-urlencoded") || mediaType.startsWith("multipart/")) {
            // This is what curl -d says of any body, and Vert.x would take it apart as a form.
            request.request().headers().remove(HttpHeaders.CONTENT_TYPE);
        }
        room.enter(request);
    }

    private void explain(RoutingContext request) {
        Throwable cause = request.failure();
        while (cause != null && !(cause instanceof BadEvent || cause instanceof Refusal) && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (request.response().closed() || request.response().headWritten()) {
            return;
        }
        if (cause instanceof BadEvent bad) {
            Replies.text(request, bad.status(), String.valueOf(cause.getMessage()));
        } else if (cause instanceof Refusal refusal) {
            request.response()
                    .putHeader(
                            "Retry-After",
                            refusal.reason() == Refusal.Reason.STOPPED
                                    ? "60"
                                    : refusal.reason() == Refusal.Reason.PAUSED ? "10" : "1");
            Replies.text(request, 503, Errors.describe(refusal));
        } else if (request.statusCode() == 413) {
            Replies.text(
                    request,
                    413,
                    "the request is over the limit of " + Sizes.format(deployment.maxRequestBytes())
                            + ": send less at a time, or raise TENON_MAX_EVENT_BYTES (--max-event-size)");
        } else if (request.statusCode() / 100 == 4) {
            Replies.text(request, request.statusCode(), "the request is not one that this server can read");
        } else {
            deployment
                    .terminal()
                    .say(cause == null ? "a request failed with " + request.statusCode() : Errors.describe(cause));
            Replies.text(request, 500, "the request failed; the server's log says why");
        }
    }
}
