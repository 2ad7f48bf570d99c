package dev.tenon.functions.serve;

import io.vertx.core.Context;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.OptionalLong;
import java.util.Queue;

/**
 * Queues large requests before their bodies are read, so that many at once, each within the limit, do not exhaust the
 * heap. Small requests pass freely. An admitted request whose body comes too slowly gets 408.
 */
final class RequestBodyLimiter {
    private static final String TICKET = RequestBodyLimiter.class.getName();
    private static final long SMALL_BYTES = 32 << 10;
    private static final long LEAST_BYTES_PER_SECOND = 256 << 10;
    private static final int CHECKS_PER_GRACE = 5;

    /**
     * The time limits for a large request.
     *
     * @param admission how long a request waits to be admitted
     * @param grace how far a body may fall behind the minimum rate while other requests wait
     * @param silence how long a body may pause while no other request waits
     */
    record Deadlines(Duration admission, Duration grace, Duration silence) {
        static final Deadlines DEFAULT =
                new Deadlines(Duration.ofSeconds(20), Duration.ofSeconds(5), Duration.ofSeconds(60));
    }

    private final long budgetBytes;
    private final long maxRequestBytes;
    private final Deadlines deadlines;
    private final Queue<Ticket> waiting = new ArrayDeque<>();
    private long takenBytes;

    RequestBodyLimiter(long maxRequestBytes) {
        // A body is copied, decoded and joined, and takes about ten times its size on the way.
        this(maxRequestBytes, Runtime.getRuntime().maxMemory() / 32, Deadlines.DEFAULT);
    }

    RequestBodyLimiter(long maxRequestBytes, long budgetBytes, Deadlines deadlines) {
        this.maxRequestBytes = maxRequestBytes;
        this.budgetBytes = budgetBytes;
        this.deadlines = deadlines;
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

    /** Releases the reserved bytes that a body of unknown length turned out not to need. */
    static void wasRead(RoutingContext request, long bytes) {
        Ticket ticket = request.get(TICKET);
        if (ticket != null) {
            ticket.stopWatching();
            ticket.shrinkTo(bytes);
        }
    }

    private synchronized boolean isWanted() {
        return !waiting.isEmpty();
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

    /** Admits waiting requests. The last may exceed the budget, so that a body of any allowed size gets in. */
    private void admit() {
        while (!waiting.isEmpty() && takenBytes < budgetBytes) {
            Ticket next = waiting.remove();
            next.heldBytes = next.wantedBytes;
            takenBytes += next.heldBytes;
            next.request.vertx().cancelTimer(next.timer);
            next.context.runOnContext(now -> next.read());
        }
    }

    private final class Ticket {
        final RoutingContext request;
        final Context context;
        final long wantedBytes;
        final long timer;
        long heldBytes;
        /** Only the request's own event loop uses these. */
        private OptionalLong watchTimer = OptionalLong.empty();

        private boolean hasLeft;
        private long admittedNanos;
        private long lastByteNanos;
        private long bytesSeen;

        Ticket(RoutingContext request, long wantedBytes) {
            this.request = request;
            this.context = request.vertx().getOrCreateContext();
            this.wantedBytes = wantedBytes;
            this.timer = request.vertx().setTimer(deadlines.admission().toMillis(), id -> giveUp());
        }

        void read() {
            if (hasLeft) {
                return;
            }
            admittedNanos = System.nanoTime();
            lastByteNanos = admittedNanos;
            watchTimer = OptionalLong.of(request.vertx()
                    .setPeriodic(deadlines.grace().toMillis() / CHECKS_PER_GRACE, id -> checkProgress()));
            request.next();
        }

        private void checkProgress() {
            long nowNanos = System.nanoTime();
            if (request.request().bytesRead() > bytesSeen) {
                bytesSeen = request.request().bytesRead();
                lastByteNanos = nowNanos;
            }
            long allowedNanos = deadlines
                    .grace()
                    .plusMillis(1000 * bytesSeen / LEAST_BYTES_PER_SECOND)
                    .toNanos();
            boolean isBehind = nowNanos - admittedNanos > allowedNanos
                    || nowNanos - lastByteNanos > deadlines.grace().toNanos();
            if (request.request().isEnded() || request.response().headWritten()) {
                stopWatching();
            } else if (nowNanos - lastByteNanos > deadlines.silence().toNanos() || (isBehind && isWanted())) {
                stopWatching();
                cutOff();
            }
        }

        private void cutOff() {
            request.response().putHeader("Retry-After", "1");
            Replies.text(request, 408, "the body came too slowly: send it again without pauses, or in smaller batches");
            // The rest of the body must not be read, because its reserved bytes go to another request.
            if (request.request().version() == HttpVersion.HTTP_2) {
                request.response().reset();
            } else {
                request.request().connection().close();
            }
        }

        void stopWatching() {
            watchTimer.ifPresent(request.vertx()::cancelTimer);
        }

        void shrinkTo(long bytes) {
            synchronized (RequestBodyLimiter.this) {
                takenBytes -= heldBytes - Math.min(heldBytes, bytes);
                heldBytes = Math.min(heldBytes, bytes);
                admit();
            }
        }

        void leave() {
            hasLeft = true;
            stopWatching();
            stopWaiting();
            shrinkTo(0);
        }

        private boolean stopWaiting() {
            request.vertx().cancelTimer(timer);
            synchronized (RequestBodyLimiter.this) {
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
