package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.ProtocolVersion;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the server that has a pipeline's keys, and keeps a pool of connections to each server. Vert.x's own Cluster and
 * Sentinel clients are not used, because they choose a server for each command, while {@code WAIT} covers only the
 * connection that wrote.
 */
final class RedisNodes {
    private static final int SILENT_SECONDS = 60;
    private static final int CONNECT_MILLIS = 3000;
    private static final int ASK_SECONDS = 9;

    private final Vertx vertx;
    private final RedisUrl url;
    private final Map<String, Redis> pools = new ConcurrentHashMap<>();
    private final Map<String, String> ownersByPrefix = new ConcurrentHashMap<>();

    private volatile Set<String> members;
    /** Where a request goes first: the master or, in a cluster, any node that answers. */
    private volatile @Nullable String entry;

    RedisNodes(Vertx vertx, RedisUrl url) {
        this.vertx = vertx;
        this.url = url;
        this.members = Set.copyOf(url.hosts());
    }

    Future<String> ownerOf(String prefix) {
        String owner = ownersByPrefix.get(prefix);
        return owner != null ? Future.succeededFuture(owner) : entry();
    }

    /** Returns the server for a prefix, or null if that is not known without asking. */
    @Nullable
    String knownOwnerOf(String prefix) {
        String owner = ownersByPrefix.get(prefix);
        return owner != null ? owner : entry;
    }

    Future<String> entry() {
        String known = entry;
        return known != null ? Future.succeededFuture(known) : findEntry().onSuccess(found -> entry = found);
    }

    /** Follows a cluster's {@code MOVED slot host:port}. */
    Future<Void> moved(String prefix, String from, String redirect) {
        String to = redirect.substring(redirect.lastIndexOf(' ') + 1);
        int colon = to.lastIndexOf(':');
        ownersByPrefix.put(prefix, address(to.substring(0, colon), to.substring(colon + 1), from));
        return clusterMembers(from).<Void>mapEmpty().otherwiseEmpty();
    }

    /** Asks a node for all members of its cluster, so that the nodes in the URL may fail or leave. */
    Future<Set<String>> clusterMembers(String node) {
        return ask(pool(node), Request.cmd(Command.CLUSTER).arg("SLOTS")).map(ranges -> {
            Set<String> found = new TreeSet<>(url.hosts());
            for (Response range : ranges) {
                for (int i = 2; i < range.size(); i++) {
                    Response host = range.get(i).get(0);
                    String port = range.get(i).get(1).toString();
                    found.add(address(host == null ? "" : host.toString(), port, node));
                }
            }
            members = found;
            return found;
        });
    }

    /** Stops routing to a node, so that the next request looks for its server again. */
    void invalidate(String node) {
        ownersByPrefix.values().removeIf(node::equals);

        if (node.equals(entry)) {
            entry = null;
        }
    }

    /** Closes a node's connections. New ones resolve the name again, which is how managed services fail over. */
    void disconnect(String node) {
        Redis pool = pools.remove(node);
        if (pool != null) {
            pool.close();
        }
    }

    Redis pool(String node) {
        return pools.computeIfAbsent(node, unused -> connect(node, url.login(), url.database()));
    }

    /** Reads the default sections of INFO. It names no section, because Kvrocks does not know "default". */
    Future<String> info(String node) {
        return ask(pool(node), Request.cmd(Command.INFO)).map(String::valueOf);
    }

    void close() {
        List.copyOf(pools.keySet()).forEach(this::disconnect);
    }

    private Future<String> findEntry() {
        RedisUrl.Sentinel sentinel = url.sentinel();
        if (sentinel != null) {
            return first(url.hosts(), host -> masterBy(host, sentinel));
        }
        if (members.size() == 1) {
            return Future.succeededFuture(url.hosts().get(0));
        }
        // Several hosts must form a cluster, or each would hold a separate state.
        String rule = "the URL names several hosts, which must be nodes of one cluster, and ";
        return first(members, node -> ifSays(node, "cluster", "cluster_enabled:1", rule + node + " is not"));
    }

    private Future<String> masterBy(String host, RedisUrl.Sentinel sentinel) {
        Redis asked = pools.computeIfAbsent("sentinel " + host, unused -> connect(host, sentinel.login(), 0));
        Request question = Request.cmd(Command.create("sentinel")).arg("get-master-addr-by-name");
        return ask(asked, question.arg(sentinel.masterName()))
                .recover(failure -> Future.failedFuture("sentinel " + host + ": " + failure.getMessage()))
                .compose(master -> {
                    if (master == null) {
                        return Future.failedFuture("no master is called " + sentinel.masterName());
                    }
                    String node =
                            address(master.get(0).toString(), master.get(1).toString(), host);
                    return ifSays(node, "replication", "role:master", node + " is no longer the master");
                });
    }

    private Future<String> ifSays(String node, String section, String line, String otherwise) {
        return ask(pool(node), Request.cmd(Command.INFO).arg(section))
                .map(info -> String.valueOf(info).contains(line))
                .compose(says -> says ? Future.succeededFuture(node) : Future.failedFuture(otherwise));
    }

    /** Returns the first successful answer. It asks all hosts at once, so that silent ones cost no time. */
    private static Future<String> first(Collection<String> hosts, Function<String, Future<String>> question) {
        Promise<String> first = Promise.promise();
        List<Future<String>> answers = hosts.stream()
                .map(host -> question.apply(host).onSuccess(first::tryComplete))
                .toList();
        Future.join(answers)
                .onFailure(unused -> first.tryFail(answers.stream()
                        .filter(Future::failed)
                        .map(answer -> String.valueOf(answer.cause().getMessage()))
                        .distinct()
                        .collect(Collectors.joining("; "))));
        return first.future();
    }

    private static Future<Response> ask(Redis node, Request request) {
        return node.send(request).timeout(ASK_SECONDS, TimeUnit.SECONDS);
    }

    /** Builds a node's address. A node that does not know its own host leaves it out, meaning the host asked. */
    private static String address(String host, String port, String askedAt) {
        if (host.isEmpty()) {
            return askedAt.substring(0, askedAt.lastIndexOf(':') + 1) + port;
        }
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    private Redis connect(String node, RedisUrl.Login login, int database) {
        RedisUrl.Tls tls = url.tls();
        String user = login.user().isEmpty() ? "" : "?user=" + URLEncoder.encode(login.user(), UTF_8);
        RedisOptions options = new RedisOptions()
                .setConnectionString(
                        (tls == null ? "redis://" : "rediss://") + node + (database == 0 ? "" : "/" + database) + user)
                .setPreferredProtocolVersion(ProtocolVersion.RESP2)
                .setMaxWaitingHandlers(1 << 16)
                .setMaxPoolSize(8)
                .setMaxPoolWaiting(1024);
        if (!login.password().isEmpty() || !user.isEmpty()) {
            options.setPassword(login.password());
        }
        // A connection that has gone silent, as when its host has vanished, must not stay in the pool.
        NetClientOptions net = options.getNetClientOptions()
                .setConnectTimeout(CONNECT_MILLIS)
                .setReadIdleTimeout(SILENT_SECONDS)
                .setHostnameVerificationAlgorithm("HTTPS");
        if (tls != null && tls.ca() != null) {
            net.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(tls.ca())));
        }
        if (tls != null && tls.certificate() != null && tls.key() != null) {
            net.setKeyCertOptions(new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(tls.certificate()))
                    .setKeyValue(Buffer.buffer(tls.key())));
        }
        return Redis.createClient(vertx, options);
    }
}
