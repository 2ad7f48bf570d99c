package dev.tenon.state;

import dev.tenon.engine.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.ProtocolVersion;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Blocking calls to Redis, each with a time limit, whose failures become refusals that never show the password. */
final class RedisLink {
    private static final long TIME_LIMIT_SECONDS = 10;

    private final Redis client;
    private final String address;

    RedisLink(Vertx vertx, String url) {
        this.address = addressOf(url);
        RedisOptions options = new RedisOptions()
                .setType(RedisClientType.STANDALONE)
                .setConnectionString(url)
                .setPreferredProtocolVersion(ProtocolVersion.RESP2)
                .setMaxWaitingHandlers(1 << 16)
                .setMaxPoolSize(8)
                .setMaxPoolWaiting(1024);
        options.getNetClientOptions().setConnectTimeout(3000).setHostnameVerificationAlgorithm("HTTPS");
        this.client = Redis.createClient(vertx, options);
    }

    /** The host and port. */
    String address() {
        return address;
    }

    @Nullable
    Response send(Request request) {
        return await(client.send(request));
    }

    /** Like {@link #send}, but sends the second request if Redis has forgotten the first one's script. */
    @Nullable
    Response sendScript(Request bySha, Supplier<Request> withText) {
        return await(client.send(bySha)
                .recover(failure -> String.valueOf(failure.getMessage()).startsWith("NOSCRIPT")
                        ? client.send(withText.get())
                        : Future.failedFuture(failure)));
    }

    /** In order, on one connection. */
    List<Response> sendAll(List<Request> requests) {
        return await(client.batch(requests));
    }

    void close() {
        client.close();
    }

    private <T> T await(Future<T> call) {
        try {
            return call.toCompletionStage().toCompletableFuture().get(TIME_LIMIT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException failure) {
            throw refusal(String.valueOf(
                    Objects.requireNonNullElse(failure.getCause(), failure).getMessage()));
        } catch (TimeoutException timeout) {
            throw refusal("no answer in " + TIME_LIMIT_SECONDS + " s");
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw refusal("Tenon is shutting down");
        }
    }

    private Refusal refusal(String problem) {
        if (problem.contains("OOM ")) {
            return new Refusal(
                    Refusal.Reason.STATE_FULL,
                    "Redis at " + address
                            + " is out of memory; wait for the watermark to move, or raise its maxmemory");
        }
        String fix = problem.contains("WRONGPASS") || problem.contains("NOAUTH") || problem.contains("NOPERM")
                ? "check the user and password in the URL (redis://user:password@host:port), and the user's rights"
                : "check that it runs, and the URL in --redis or TENON_REDIS";
        // Redis repeats the arguments of a command that it does not know, and those of AUTH are secret.
        String shown = problem.replaceFirst("(?s),? with args beginning with.*", "");
        return new Refusal(
                Refusal.Reason.STATE_UNREACHABLE,
                "Redis at %s is out of reach (%s); %s".formatted(address, shown, fix));
    }

    static String addressOf(String url) {
        String fix =
                "; write it as redis://host:6379 or rediss://user:password@host:6379/0, with special characters percent-encoded";
        try {
            URI uri = new URI(url);
            if (!"redis".equals(uri.getScheme()) && !"rediss".equals(uri.getScheme())) {
                throw new IllegalArgumentException("the Redis URL does not start with redis:// or rediss://" + fix);
            }
            if (uri.getHost() == null) {
                throw new IllegalArgumentException("the Redis URL names no valid host" + fix);
            }
            return uri.getHost() + ":" + (uri.getPort() < 0 ? 6379 : uri.getPort());
        } catch (URISyntaxException malformed) {
            // Not the cause: its message holds the password.
            throw new IllegalArgumentException("the Redis URL is malformed" + fix);
        }
    }
}
