package dev.tenon.functions.serve;

import io.vertx.core.Context;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Has large requests wait their turn before their bodies are read, so that many at once, each within the limit, do not
 * exhaust the heap. Small requests pass freely.
 */
final class BodyRoom {
    private static final String TICKET = BodyRoom.class.getName();
    private static final long SMALL_BYTES = 32 << 10;
    private static final long WAIT_MILLIS = 20_000;

    /** A body is copied, decoded and joined, and takes about ten times its size on the way. */
    private final long roomBytes = Runtime.getRuntime().maxMemory() / 32;

    private final long maxRequestBytes;
    private final Queue<Ticket> waiting = new ArrayDeque<>();
    private long takenBytes;

    BodyRoom(long maxRequestBytes) {
        this.maxRequestBytes = maxRequestBytes;
    }

    /** Passes the request on, now or when there is room. */
    void enter(RoutingContext request) {
        long bytes = sizeOf(request);
        if (bytes <= SMALL_BYTES || bytes > maxRequestBytes) {
            request.next();
            return;
        }
        request.request().pause();
        Ticket ticket = new Ticket(request, bytes);
        request.put(TICKET, ticket);
        request.addEndHandler(ended -> ticket.leave());
        synchronized (this) {
            waiting.add(ticket);
            admit();
        }
    }

    /** Gives back what a body of unknown length turned out not to need. */
    static void wasRead(RoutingContext request, long bytes) {
        Ticket ticket = request.get(TICKET);
        if (ticket != null) {
            ticket.shrinkTo(bytes);
        }
    }

    private long sizeOf(RoutingContext request) {
        String length = request.request().getHeader(HttpHeaders.CONTENT_LENGTH);
        if (length == null) {
            return request.request().method().equals(HttpMethod.POST) ? maxRequestBytes : 0;
        }
        try {
            return Long.parseLong(length);
        } catch (NumberFormatException refusedFurtherOn) {
            return 0;
        }
    }

    /** The last one in may overfill the room, so that a body of any allowed size gets its turn. */
    private void admit() {
        while (!waiting.isEmpty() && takenBytes < roomBytes) {
            Ticket next = waiting.remove();
            next.heldBytes = next.wantedBytes;
            takenBytes += next.heldBytes;
            next.request.vertx().cancelTimer(next.timer);
            next.context.runOnContext(now -> next.request.next());
        }
    }

    private final class Ticket {
        final RoutingContext request;
        final Context context;
        final long wantedBytes;
        final long timer;
        long heldBytes;

        Ticket(RoutingContext request, long wantedBytes) {
            this.request = request;
            this.context = request.vertx().getOrCreateContext();
            this.wantedBytes = wantedBytes;
            this.timer = request.vertx().setTimer(WAIT_MILLIS, id -> giveUp());
        }

        void shrinkTo(long bytes) {
            synchronized (BodyRoom.this) {
                takenBytes -= heldBytes - Math.min(heldBytes, bytes);
                heldBytes = Math.min(heldBytes, bytes);
                admit();
            }
        }

        void leave() {
            stopWaiting();
            shrinkTo(0);
        }

        private boolean stopWaiting() {
            request.vertx().cancelTimer(timer);
            synchronized (BodyRoom.this) {
                return waiting.remove(this);
            }
        }

        private void giveUp() {
            if (stopWaiting()) {
                request.response().putHeader("Retry-After", "1");
                Replies.text(request, 503, "too many large requests are open: send fewer at once, or raise the heap");
                request.request().resume();
            }
        }
    }
}
