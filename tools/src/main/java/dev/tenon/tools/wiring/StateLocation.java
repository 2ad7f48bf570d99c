package dev.tenon.tools.wiring;

import dev.tenon.state.Clock;
import dev.tenon.state.Durability;
import dev.tenon.state.MemoryStores;
import dev.tenon.state.RedisStores;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Secrets;
import io.vertx.core.Vertx;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where state is held: in a Redis, on disk, or else in this process.
 *
 * @param isEphemeral whether {@code --ephemeral} was given. State in a Redis still outlives this process.
 */
public record StateLocation(
        @Nullable String redisUrl, @Nullable StateFolders folders, OptionalInt minReplicas, boolean isEphemeral) {

    public static StateLocation inProcess() {
        return of(null).ephemeral();
    }

    static StateLocation of(@Nullable String redisUrl) {
        return new StateLocation(redisUrl, null, OptionalInt.empty(), false);
    }

    StateLocation onDisk(StateFolders where) {
        return new StateLocation(null, where, minReplicas, false);
    }

    /** Returns the same location, where a commit counts only once this many Redis replicas have it. */
    StateLocation replicatedTo(int replicas) {
        return new StateLocation(redisUrl, folders, OptionalInt.of(replicas), isEphemeral);
    }

    /** Where state is held once the user has accepted that it may be lost. */
    StateLocation ephemeral() {
        return new StateLocation(redisUrl, folders, minReplicas, true);
    }

    public boolean isLasting() {
        return redisUrl != null || folders != null;
    }

    /** Returns the option, with a leading space, that makes another command find this state. Passwords are masked. */
    public String option() {
        if (redisUrl != null) {
            return " --redis " + this;
        }
        return folders != null && folders.given() != null ? " --state " + folders.given() : "";
    }

    public boolean isRedis() {
        return redisUrl != null;
    }

    public Stores connect() {
        return connect(url -> RedisStores.connect(url, new Durability(minReplicas, isEphemeral)));
    }

    public Stores connect(Vertx vertx) {
        return connect(url -> RedisStores.connect(vertx, url, new Durability(minReplicas, isEphemeral)));
    }

    private Stores connect(Function<String, Stores> redis) {
        if (folders != null) {
            return folders.open();
        }
        try {
            return redisUrl == null ? new MemoryStores(Clock.SYSTEM) : redis.apply(redisUrl);
        } catch (IllegalArgumentException badUrl) {
            throw Failure.wrongCall(String.valueOf(badUrl.getMessage()));
        }
    }

    /** Describes the location, with any password masked. */
    @Override
    public String toString() {
        return redisUrl != null ? Secrets.mask(redisUrl) : folders != null ? folders.toString() : "memory";
    }
}
