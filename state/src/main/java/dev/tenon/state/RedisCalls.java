package dev.tenon.state;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Blocking calls to Redis, each with a time limit, whose failures become refusals that never show the password. A call
 * goes to the server that has the keys with the given prefix.
 */
final class RedisCalls {
    private static final long TIME_LIMIT_SECONDS = 10;
    private static final long TRY_LIMIT_SECONDS = 1;
    private static final long REPLICAS_LIMIT_MILLIS = 2000;
    private static final int MAX_TRIES = 20;
    private static final long MOVING_PAUSE_MICROS = 50_000;

    private final RedisUrl url;
    private final RedisNodes nodes;
    private final RedisSafety safety;

    RedisCalls(Vertx vertx, RedisUrl url) {
        this.url = url;
        this.nodes = new RedisNodes(vertx, url);
        this.safety = new RedisSafety(url.durability());
    }

    RedisSafety safety() {
        return safety;
    }

    @Nullable
    Response send(String prefix, Request request) {
        return call(prefix, node -> nodes.pool(node).send(request));
    }

    /**
     * Like {@link #send}, but sends the second request if Redis has forgotten the first one's script.
     * @param isCommit whether a server that could lose the write must not be sent it
     * @param mustLast whether, by its reply, the script made a write that the replicas must have
     */
    @Nullable
    Response sendScript(
            String prefix, Request bySha, Supplier<Request> withText, boolean isCommit, Predicate<Response> mustLast) {
        return call(
                prefix,
                node -> nodes.pool(node).connect().compose(connection -> {
                    Supplier<Future<String>> info =
                            () -> connection.send(Request.cmd(Command.INFO)).map(String::valueOf);
                    return safety.of(node, info)
                            .compose(server -> {
                                if (isCommit && server.problem() != null) {
                                    return Future.<Response>failedFuture(RedisErrors.UNSAFE + server.problem());
                                }
                                return runWhole(server, connection, bySha)
                                        .recover(failure -> String.valueOf(failure.getMessage())
                                                        .startsWith("NOSCRIPT")
                                                ? runWhole(server, connection, withText.get())
                                                : Future.failedFuture(failure))
                                        .compose(reply -> server.replicas() > 0 && reply != null && mustLast.test(reply)
                                                ? awaitReplicas(connection, server.replicas())
                                                        .map(reply)
                                                : Future.succeededFuture(reply));
                            })
                            .onComplete(done -> connection.close());
                }));
    }

    /** Sends the requests in order on one connection. */
    List<Response> sendAll(String prefix, List<Request> requests) {
        return call(prefix, node -> nodes.pool(node).batch(requests));
    }

    /**
     * One request for each prefix, in one round trip to each server, with no second try. A server that is slow, fails
     * or has lost one of the prefixes gives null for all of its own.
     */
    List<@Nullable Response> tryEach(List<String> prefixes, Function<String, Request> request) {
        Map<String, List<Integer>> byNode = new HashMap<>();
        for (int i = 0; i < prefixes.size(); i++) {
            String node = nodes.knownOwnerOf(prefixes.get(i));
            if (node != null) {
                byNode.computeIfAbsent(node, unused -> new ArrayList<>()).add(i);
            }
        }
        Map<String, CompletableFuture<List<Response>>> asked = new HashMap<>();
        byNode.forEach((node, places) -> asked.put(
                node,
                nodes.pool(node)
                        .batch(places.stream().map(prefixes::get).map(request).toList())
                        .otherwise(List.of())
                        .toCompletionStage()
                        .toCompletableFuture()
                        .completeOnTimeout(List.of(), TRY_LIMIT_SECONDS, TimeUnit.SECONDS)));
        List<@Nullable Response> replies = new ArrayList<>(Collections.nCopies(prefixes.size(), null));
        byNode.forEach((node, places) -> {
            List<Response> answers = requireNonNull(asked.get(node)).join();
            for (int i = 0; i < answers.size(); i++) {
                replies.set(places.get(i), answers.get(i));
            }
        });
        return replies;
    }

    /** Returns the current status of the server, or of each cluster node that answers, by address. */
    Map<String, RedisSafety.Server> servers() {
        String entry = await(nodes.entry(), null);
        String info = await(nodes.info(entry), entry);
        if (!info.contains("cluster_enabled:1")) {
            return Map.of(entry, safety.update(entry, info));
        }
        Map<String, Future<String>> asked = new TreeMap<>();
        await(nodes.clusterMembers(entry), entry).forEach(node -> asked.put(node, nodes.info(node)));
        Map<String, RedisSafety.Server> servers = new TreeMap<>();
        asked.forEach((node, answer) -> {
            String text = await(answer.otherwise(""), node);
            if (!text.isEmpty()) {
                servers.put(node, safety.update(node, text));
            }
        });
        return servers;
    }

    void close() {
        nodes.close();
    }

    /** Runs a script atomically. Kvrocks stores its writes one by one, so there it is wrapped in MULTI and EXEC. */
    private static Future<Response> runWhole(RedisSafety.Server server, RedisConnection connection, Request script) {
        if (!server.info().isKvrocks()) {
            return connection.send(script);
        }
        return connection
                .batch(List.of(Request.cmd(Command.MULTI), script, Request.cmd(Command.EXEC)))
                .map(replies -> replies.get(2).get(0))
                .compose(reply -> reply != null && reply.type() == ResponseType.ERROR
                        ? Future.failedFuture(reply.toString())
                        : Future.succeededFuture(reply));
    }

    /** Waits until replicas have the connection's last write, and so all earlier ones, as replication is ordered. */
    private static Future<Void> awaitReplicas(RedisConnection connection, int replicas) {
        return connection
                .send(Request.cmd(Command.WAIT).arg(replicas).arg(REPLICAS_LIMIT_MILLIS))
                .compose(count -> count.toInteger() >= replicas
                        ? Future.succeededFuture()
                        : Future.failedFuture("%s%d of the %d replicas that must have it"
                                .formatted(RedisErrors.FEW_REPLICAS, count.toInteger(), replicas)));
    }

    /** Makes a call and follows cluster redirects. A redirected call has had no effect, so it is safe to repeat. */
    private <T> T call(String prefix, Function<String, Future<T>> request) {
        for (int tries = 1; ; tries++) {
            String node = await(nodes.ownerOf(prefix), null);
            Future<T> reply = request.apply(node);
            String error = await(reply.map("").otherwise(failure -> String.valueOf(failure.getMessage())), node);
            if (error.startsWith("MOVED") && tries < MAX_TRIES) {
                await(nodes.moved(prefix, node, error), node);
            } else if ((error.startsWith("ASK") || error.startsWith("TRYAGAIN")) && tries < MAX_TRIES) {
                // While a slot is moving, neither node runs a script that names a key it lacks.
                Clock.SYSTEM.sleep(MOVING_PAUSE_MICROS);
            } else {
                if (error.contains("READONLY")) {
                    nodes.disconnect(node);
                }
                return await(reply, node);
            }
        }
    }

    private <T> T await(Future<T> call, @Nullable String node) {
        try {
            return call.toCompletionStage().toCompletableFuture().get(TIME_LIMIT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException failure) {
            throw refusal(RedisErrors.wordsOf(Objects.requireNonNullElse(failure.getCause(), failure)), node);
        } catch (TimeoutException timeout) {
            throw refusal("no answer in " + TIME_LIMIT_SECONDS + " s", node);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw refusal("Tenon is shutting down", node);
        }
    }

    private Refusal refusal(String problem, @Nullable String node) {
        Refusal refusal = RedisErrors.refusal(node == null ? String.join(",", url.hosts()) : node, problem);
        if (node != null && refusal.reason() == Refusal.Reason.STATE_UNREACHABLE) {
            nodes.invalidate(node);
            safety.invalidate(node);
        }
        return refusal;
    }
}
