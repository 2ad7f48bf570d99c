package dev.tenon.engine.connector;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.Status;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One thing that {@code tenon check} tries.
 *
 * @param subject what is tried, such as {@code payments: payments in Kafka at localhost:9092}. It holds no secret.
 * @param attempt takes a bounded time and changes nothing. It returns or throws its problems, each with its cause and
 *     fix.
 */
public record Check(String subject, Supplier<List<String>> attempt) {
    /**
     * What a source's checks may know of the state. If the store is unreachable, they see the state of a first start.
     *
     * @param checkpoints by the name of a lease, what its holders have committed
     */
    public record Context(
            Pipeline pipeline,
            Function<Feed, Status.FeedStatus> stored,
            Function<String, Map<String, String>> checkpoints,
            Consumer<String> warn) {}
}
