package dev.tenon.tools.wiring;

import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A client for outgoing HTTP requests. */
public interface Http {
    /** A request. Its timeout applies once to connecting, and once more to sending and receiving. */
    record Request(String method, URI address, Map<String, String> headers, byte[] body, Duration timeout) {}

    /** A response. Only the start of a long body is kept. */
    record Reply(int status, byte[] body) {}

    /** Sends a request. Failures go to the future; a timeout closes the connection with a {@code TimeoutException}. */
    CompletableFuture<Reply> send(Request request);

    /** Runs a task on the one thread on which all replies complete. */
    void execute(Runnable task);
}
