package dev.tenon.engine;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The port through which committed output leaves. It may be called from several threads. */
public interface Sink {
    /**
     * Sends one page of the outbox. A page that is sent again has the same sequence number. The future completes within
     * a bounded time; if it fails, the whole page stays in the outbox.
     */
    CompletableFuture<Delivery> send(long sequence, List<Output> outputs);

    /**
     * What became of a page. Outputs that are in neither list have been accepted.
     *
     * @param retry outputs to keep in the outbox and send again
     * @param refused outputs that the sink will never take; they are set aside and counted
     * @param problem why, if either list has any
     */
    record Delivery(List<Output> retry, List<Output> refused, String problem) {
        public static final Delivery ACCEPTED = new Delivery(List.of(), List.of(), "");
    }
}
