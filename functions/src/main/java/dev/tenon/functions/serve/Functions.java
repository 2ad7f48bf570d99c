package dev.tenon.functions.serve;

import dev.tenon.formats.cloudevents.Event;
import io.quarkus.funqy.Funq;
import io.quarkus.funqy.knative.events.CloudEvent;
import io.quarkus.funqy.knative.events.CloudEventMapping;
import io.quarkus.vertx.http.runtime.CurrentVertxRequest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import jakarta.inject.Singleton;

/** The Funqy functions. {@link EventRoute} passes them binary-mode events that it has checked. */
@Singleton
public class Functions {
    private final Service service;
    private final CurrentVertxRequest request;

    Functions(Service service, CurrentVertxRequest request) {
        this.service = service;
        this.request = request;
    }

    /** Receives a binary-mode event, and has the engine commit it to every source and table that takes it. */
    @Funq
    @CloudEventMapping(trigger = "*")
    public Uni<Void> join(CloudEvent<byte[]> event) {
        // Attributes are read from the headers, because Funqy parses the time and loses the text that was sent.
        MultiMap headers = request.getCurrent().request().headers();
        return Uni.createFrom().completionStage(service.requests().binary(headers, event.data()));
    }

    /** The coordinator: advances each watermark, emits and evicts what is due, and drains the outboxes. */
    @Funq
    @CloudEventMapping(trigger = Event.TICK)
    public Uni<Void> coordinate(CloudEvent<byte[]> tick) {
        // The dispatcher recognises a tick by its type, as it has to for a tick inside a batch.
        return join(tick);
    }

    /** The coordinator, as a PingSource calls it. */
    @Funq
    @CloudEventMapping(trigger = Event.PING)
    public Uni<Void> coordinateOnPing(CloudEvent<byte[]> ping) {
        return coordinate(ping);
    }
}
