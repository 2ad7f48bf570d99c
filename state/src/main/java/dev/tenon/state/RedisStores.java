package dev.tenon.state;

import dev.tenon.engine.Refusal;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.store.Stores;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.redis.client.Response;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** State in Redis, shared by any number of replicas. */
public final class RedisStores implements Stores {
    private static final Pattern POLICY = Pattern.compile("maxmemory_policy:(\\S+)");

    private final RedisLink link;
    private final @Nullable Vertx ownVertx;

    private RedisStores(RedisLink link, @Nullable Vertx ownVertx) {
        this.link = link;
        this.ownVertx = ownVertx;
    }

    /**
     * Connects on first use, and again after a failure.
     *
     * @param minReplicas how many replicas must have a commit before it counts, unless the URL asks for more
     * @throws IllegalArgumentException if the URL is not a Redis URL
     */
    public static RedisStores connect(Vertx vertx, String url, int minReplicas) {
        return new RedisStores(new RedisLink(vertx, RedisUrl.parse(url).withAtLeast(minReplicas)), null);
    }

    public static RedisStores connect(String url) {
        return connect(url, 0);
    }

    /** For a command that does not boot Quarkus. */
    public static RedisStores connect(String url, int minReplicas) {
        RedisUrl parsed = RedisUrl.parse(url).withAtLeast(minReplicas);
        System.setProperty("vertx.disableDnsResolver", "true"); // the JDK's resolver starts faster
        Vertx vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(1)
                .setUseDaemonThread(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        return new RedisStores(new RedisLink(vertx, parsed), vertx);
    }

    @Override
    public Store of(String pipelineName) {
        return new RedisStore(link, pipelineName);
    }

    @Override
    public Map<String, Long> stamps(List<String> pipelineNames) {
        List<@Nullable Response> replies =
                link.tryEach(pipelineNames.stream().map(RedisStore::prefixOf).toList(), RedisStore::readStamp);
        Map<String, Long> stamps = new HashMap<>();
        for (int i = 0; i < replies.size(); i++) {
            Response stamp = replies.get(i);
            if (stamp != null) {
                stamps.put(pipelineNames.get(i), stamp.toLong());
            }
        }
        return stamps;
    }

    @Override
    public void check() {
        link.memoryInfo().forEach((address, info) -> {
            Matcher policy = POLICY.matcher(info);
            if (policy.find() && !policy.group(1).equals("noeviction")) {
                throw new Refusal(
                        Refusal.Reason.STOPPED,
                        "Redis at %s has maxmemory-policy %s, which can drop buffered rows; set maxmemory-policy to noeviction"
                                .formatted(address, policy.group(1)));
            }
        });
    }

    @Override
    public void close() {
        link.close();
        if (ownVertx != null) {
            ownVertx.close();
        }
    }
}
