package dev.tenon.state;

import dev.tenon.engine.Refusal;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.ProtocolVersion;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Blocking calls to Redis, each with a time limit, whose failures become refusals that never show the password. */
final class RedisLink {
    private static final long TIME_LIMIT_SECONDS = 10;
    private static final int SILENT_SECONDS = 60;
    private static final Pattern NODE = Pattern.compile("(?m)^\\w+ ([^\\s:@]+:[1-9]\\d*)@");

    private final Vertx vertx;
    private final String url;
    private final String address;
    private final Redis named;
    private volatile Redis client;
    private List<String> nodes = List.of();

    RedisLink(Vertx vertx, String url) {
        this.vertx = vertx;
        this.url = url;
        this.address = addressOf(url);
        this.named = connect(RedisClientType.STANDALONE, List.of(url));
        this.client = named;
    }

    @Nullable
    Response send(Request request) {
        return call(redis -> redis.send(request));
    }

    /** Like {@link #send}, but sends the second request if Redis has forgotten the first one's script. */
    @Nullable
    Response sendScript(Request bySha, Supplier<Request> withText) {
        return call(redis -> redis.send(bySha)
                .recover(failure ->
                        is(failure, "NOSCRIPT") ? redis.send(withText.get()) : Future.failedFuture(failure)));
    }

    /** In order, on one connection. */
    List<Response> sendAll(List<Request> requests) {
        return call(redis -> redis.batch(requests));
    }

    /** The text of {@code INFO memory} from the server or, in a cluster, from each node that answers, by address. */
    Map<String, String> memoryInfo() {
        Request info = Request.cmd(Command.INFO).arg("memory");
        if (client == named
                && !String.valueOf(await(named.send(Request.cmd(Command.INFO).arg("cluster"))))
                        .contains("cluster_enabled:1")) {
            return Map.of(address, String.valueOf(await(named.send(info))));
        }
        Map<String, String> infos = new TreeMap<>();
        for (String node : joinCluster()) {
            Redis one = connect(RedisClientType.STANDALONE, List.of(node));
            infos.put(
                    addressOf(node),
                    String.valueOf(await(one.send(info).otherwiseEmpty().onComplete(done -> one.close()))));
        }
        return infos;
    }

    void close() {
        if (client != named) {
            client.close();
        }
        named.close();
    }

    /** A redirect comes before anything is done, so the call can be made again, once the client knows of the move. */
    private <T> T call(Function<Redis, Future<T>> request) {
        Optional<Future<T>> answered = await(request.apply(client)
                .transform(result -> Future.succeededFuture(
                        result.failed() && is(result.cause(), "MOVED")
                                ? Optional.empty()
                                : Optional.of(asFuture(result)))));
        if (answered.isEmpty()) {
            joinCluster();
        }
        return await(answered.orElseGet(() -> request.apply(client)));
    }

    /** Goes over to a client that knows every node, so that the one named in the URL may fail. Gives their URLs. */
    private synchronized List<String> joinCluster() {
        if (nodes.isEmpty()) {
            String beforeHost = url.substring(0, url.contains("@") ? url.lastIndexOf('@') + 1 : url.indexOf("//") + 2);
            Matcher node = NODE.matcher(
                    String.valueOf(await(named.send(Request.cmd(Command.CLUSTER).arg("NODES")))));
            List<String> found =
                    node.results().map(each -> beforeHost + each.group(1)).toList();
            nodes = found.isEmpty() ? List.of(url) : found;
            client = connect(RedisClientType.CLUSTER, nodes);
        }
        return nodes;
    }

    private Redis connect(RedisClientType type, List<String> urls) {
        RedisOptions options = new RedisOptions()
                .setType(type)
                .setEndpoints(new ArrayList<>(urls))
                .setPreferredProtocolVersion(ProtocolVersion.RESP2)
                .setMaxWaitingHandlers(1 << 16)
                .setMaxPoolSize(8)
                .setMaxPoolWaiting(1024);
        // A connection that has gone silent, as when its host has vanished, must not stay in the pool.
        options.getNetClientOptions()
                .setConnectTimeout(3000)
                .setReadIdleTimeout(SILENT_SECONDS)
                .setHostnameVerificationAlgorithm("HTTPS");
        return Redis.createClient(vertx, options);
    }

    private static boolean is(Throwable failure, String code) {
        return String.valueOf(failure.getMessage()).startsWith(code);
    }

    private static <T> Future<T> asFuture(AsyncResult<T> result) {
        return result.succeeded() ? Future.succeededFuture(result.result()) : Future.failedFuture(result.cause());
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
