package dev.tenon.functions.serve;

import dev.tenon.core.value.ByteSizes;
import dev.tenon.tools.cli.Errors;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Authorizes each request before its body is read, and turns a request's failure into a reply. */
@Singleton
final class RequestFilter {

    private final Deployment deployment;
    private final Requests requests;
    private final RequestBodyLimiter limiter;

    RequestFilter(Service service) {
        deployment = service.deployment();
        requests = service.requests();
        limiter = new RequestBodyLimiter(deployment.maxRequestBytes());
    }

    void register(@Observes Router router) {
        router.route().order(Integer.MIN_VALUE).handler(this::admit).failureHandler(this::explain);
    }

    private void admit(RoutingContext request) {
        CompletableFuture<Optional<Requests.Rejection>> verdict = requests.admit(
                request.request().method(),
                request.normalizedPath(),
                request.request().getHeader(HttpHeaders.AUTHORIZATION));
        if (verdict.isDone()) {
            enter(request, verdict.join());
        } else {
            // Quarkus has paused the request, so none of its body is missed meanwhile.
            Future.fromCompletionStage(verdict, request.vertx().getOrCreateContext())
                    .onComplete(denial -> enter(request, denial), request::fail);
        }
    }

    private void enter(RoutingContext request, Optional<Requests.Rejection> denial) {
        if (denial.isPresent()) {
            Replies.reject(request, denial.get());
            request.request().resume();
            return;
        }
        String mediaType = EventRoute.mediaType(request);
        if (mediaType.startsWith("application/x-www-form-urlencoded") || mediaType.startsWith("multipart/")) {
            // curl -d gives any body a form's content type, and Vert.x would then parse it as a form.
            request.request().headers().remove(HttpHeaders.CONTENT_TYPE);
        }
        limiter.enter(request);
    }

    private void explain(RoutingContext request) {

        if (request.response().closed() || request.response().headWritten()) {
            return;
        }
        Optional<Requests.Rejection> rejection = requests.failed(request.failure());
        if (rejection.isPresent()) {
            Replies.reject(request, rejection.get());
        } else if (request.statusCode() == 413) {
            Replies.text(
                    request,
                    413,
                    "the request is over the limit of " + ByteSizes.format(deployment.maxRequestBytes())
                            + ": send less at a time, or raise TENON_MAX_EVENT_BYTES (--max-event-size)");
        } else if (request.statusCode() / 100 == 4) {
            Replies.text(request, request.statusCode(), "the request is not one that this server can read");
        } else {
            Throwable cause = Requests.causeOf(request.failure());
            deployment
                    .terminal()
                    .say(cause == null ? "a request failed with " + request.statusCode() : Errors.describe(cause));
            Replies.text(request, 500, "the request failed; the server's log says why");
        }
    }
}
