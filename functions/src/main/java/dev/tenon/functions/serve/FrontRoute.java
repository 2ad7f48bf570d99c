package dev.tenon.functions.serve;

import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.BinaryMode;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.join.step.Trace;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.impl.RoutingContextInternal;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Stands before Funqy, which takes no batches, reads a structured event's numbers through doubles, and would call a
 * function with an event that lacks its attributes.
 */
@Singleton
final class FrontRoute {
    private static final int BEFORE_FUNQY = -1;
    private static final int LARGEST_ON_EVENT_LOOP = 32 << 10;

    private final Service service;

    FrontRoute(Service service) {
        this.service = service;
    }

    void register(@Observes Router router) {
        router.route().order(BEFORE_FUNQY).handler(this::route);
    }

    private void route(RoutingContext request) {
        String path = request.normalizedPath();
        boolean isPost = request.request().method().equals(HttpMethod.POST);
        if (isPost && path.equals("/")) {
            receive(request);
        } else if (!isPost && StatusRoutes.serves(request.request().method(), path)) {
            request.next();
        } else if (path.equals("/")) {
            request.response().putHeader(HttpHeaders.ALLOW, "POST");
            Replies.text(request, 405, "POST CloudEvents here; the status is at GET /pipelines");
        } else {
            Replies.notFound(request);
        }
    }

    private void receive(RoutingContext request) {
        Buffer body = request.body().buffer();
        if (body == null) {
            // Funqy cannot give the data of a request that has no body.
            body = Buffer.buffer();
            ((RoutingContextInternal) request).setBody(body);
        }
        BodyRoom.wasRead(request, body.length());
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
        Supplier<CompletableFuture<Void>> accept =
                () -> service.accept(StructuredMode.read(body.getBytes(), batch).stream()
                        .map(event -> event.tracedBy(trace))
                        .toList());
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
