package dev.tenon.tools.wiring;

import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The port to outgoing HTTP. */
public interface Http {
    /** The timeout holds once for the connection, and once more for the exchange. */
    record Request(String method, URI address, Map<String, String> headers, byte[] body, Duration timeout) {}

    /** Of a long body, only the start is kept. */
    record Reply(int status, byte[] body) {}

    /** Never throws. When time runs out, the connection is closed and the cause is a {@code TimeoutException}. */
    CompletableFuture<Reply> send(Request request);

    /** Runs a task on the one thread on which all replies complete. */
    void execute(Runnable task);
}
