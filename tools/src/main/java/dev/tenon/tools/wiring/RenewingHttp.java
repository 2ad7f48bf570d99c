package dev.tenon.tools.wiring;

import io.vertx.redis.client.Request;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** An HTTP client that reloads its certificate authorities after a failed handshake, since they may have rotated. */
public final class RenewingHttp implements Http {
    private static final long PAUSE_MICROS = 100_000;

    private final Platform platform;
    private final Supplier<Optional<String>> authorities;
    /** The original client. Replies complete on its thread even after it has been replaced. */
    private final Http first;

    private volatile Http current;
    private Optional<String> trusted;
    private long nextReadMicros;

    /** The authorities are PEM text, or empty for the JDK's. */
    public RenewingHttp(Platform platform, Supplier<Optional<String>> authorities) {
        this.platform = platform;
        this.authorities = authorities;
        trusted = authorities.get();
        first = platform.http(trusted);
        current = first;
    }

    @Override
    @SuppressWarnings({"FutureReturnValueIgnored", "ReferenceEquality"}) // The outcome goes to the returned future.
    public CompletableFuture<Reply> send(Request request) {
        Http client = current;
        CompletableFuture<Reply> answer = new CompletableFuture<>();
        client.send(request).whenComplete((reply, thrown) -> {
            Runnable finish = thrown == null ? () -> answer.complete(reply) : () -> fail(answer, thrown);
            if (client == first) {
                finish.run();
            } else {
                first.execute(finish);
            }
        });
        return answer;
    }

    @Override
    public void execute(Runnable task) {
        first.execute(task);
    }

    private void fail(CompletableFuture<Reply> answer, Throwable thrown) {
        try {
            if (HttpFailures.isHandshake(thrown)) {
                renew();
            }
        } finally {
            answer.completeExceptionally(thrown);
        }
    }

    private synchronized void renew() {
        if (platform.clock().nowMicros() >= nextReadMicros) {
            nextReadMicros = platform.clock().nowMicros() + PAUSE_MICROS;
            Optional<String> found = authorities.get();
            if (!found.equals(trusted)) {
                current = platform.http(found);
                trusted = found;
            }
        }
    }
}
