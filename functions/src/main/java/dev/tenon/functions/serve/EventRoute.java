package dev.tenon.functions.serve;

import dev.tenon.core.operator.Trace;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.BinaryMode;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.impl.RoutingContextInternal;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Checks posted events before Funqy, and handles structured and batched ones itself. Funqy takes no batches, reads a
 * structured event's numbers as doubles, and would call a function with an event that lacks its attributes.
 */
@Singleton
final class EventRoute {
    private static final int BEFORE_FUNQY = -1;
    private static final int LARGEST_ON_EVENT_LOOP = 32 << 10;

    private final Requests requests;

    EventRoute(Service service) {
        this.requests = service.requests();
    }

    void register(@Observes Router router) {
        router.route().order(BEFORE_FUNQY).handler(this::route);
    }

    private void route(RoutingContext request) {
        HttpMethod method = request.request().method();
        Optional<Requests.Rejection> misrouted = requests.misrouted(method, request.normalizedPath());
        if (misrouted.isPresent()) {
            Replies.reject(request, misrouted.get());
        } else if (method.equals(HttpMethod.POST)) {
            receive(request);
        } else {
            request.next();
        }
    }

    private void receive(RoutingContext request) {
        Buffer body = request.body().buffer();
        if (body == null) {
            // Funqy cannot give the data of a request that has no body.
            body = Buffer.buffer();
            ((RoutingContextInternal) request).setBody(body);
        }
        RequestBodyLimiter.wasRead(request, body.length());
        String mediaType = mediaType(request);
        switch (mediaType) {
            case "application/cloudevents+json" -> receiveStructured(request, body, false);
            case "application/cloudevents-batch+json" -> receiveStructured(request, body, true);
            default -> {
                if (mediaType.startsWith("application/cloudevents")) {
                    throw new BadEvent(
                            "not a CloudEvent in a known format: the Content-Type is " + BadEvent.quote(mediaType)
                                    + "; send application/cloudevents+json, application/cloudevents-batch+json, or binary mode");
                }
                BinaryMode.check(request.request()::getHeader);
                request.next();
            }
        }
    }

    static String mediaType(RoutingContext request) {
        String contentType = request.request().getHeader(HttpHeaders.CONTENT_TYPE);
        if (contentType == null) {
            return "";
        }
        int parameters = contentType.indexOf(';');
        return (parameters < 0 ? contentType : contentType.substring(0, parameters))
                .strip()
                .toLowerCase(Locale.ROOT);
    }

    private void receiveStructured(RoutingContext request, Buffer body, boolean batch) {
        String trace = request.request().getHeader(Trace.NAME);
        Supplier<CompletableFuture<Void>> accept = () -> requests.structured(body.getBytes(), batch, trace);
        if (body.length() <= LARGEST_ON_EVENT_LOOP) {
            Replies.whenDone(request, accept.get());
        } else {
            request.vertx()
                    .executeBlocking(accept::get, false)
                    .onSuccess(accepted -> Replies.whenDone(request, accepted))
                    .onFailure(request::fail);
        }
    }
}
