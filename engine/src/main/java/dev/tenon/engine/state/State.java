package dev.tenon.engine.state;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Sink;
import dev.tenon.engine.store.Store;
import dev.tenon.engine.work.Retries;
import dev.tenon.engine.work.Session;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A pipeline's stored state, whole or divided, as one replica works on it. See {@link Engine} for what the calls do. */
public sealed interface State permits WholeState, DividedState {
    static State of(Surroundings surroundings, Store store, Sink sink) {
        return surroundings.pipeline().shards() == 1
                ? new WholeState(surroundings, store, sink)
                : new DividedState(surroundings, store, sink);
    }

    void open(Function<Feed, @Nullable From> origins);

    CompletableFuture<Void> ingest(List<Input> inputs);

    /** Has events that were refused hold their feed's watermark until they come, or for so long. */
    void awaitRetries(Feed feed, Map<Origin, Retries.Refused> events, long waitMicros);

    void tick(Map<Feed, Backlog> backlogs, long deadline);

    default void tickOnTimer(Map<Feed, Backlog> backlogs, long deadline) {
        tick(backlogs, deadline);
    }

    OptionalLong restingStamp();

    Lease lease(String name);

    /** The session whose header has the watermark and the leases. */
    Session lead();

    /** With the figures of all shards in one header. */
    Session.View view();

    Session.View lastView();
}
