package dev.tenon.connectors.kafka;

import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Status;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Records in the state what is not a record: where each partition starts, and that a table has been read. */
final class Startup {
    private final Engine engine;
    private final Brokers brokers;
    private final List<TopicFeed> topics;
    private final Complaints complaints;
    private final Set<String> missing = new HashSet<>();

    Startup(Engine engine, Brokers brokers, List<TopicFeed> topics, Complaints complaints) {
        this.engine = engine;
        this.brokers = brokers;
        this.topics = topics;
        this.complaints = complaints;
    }

    /** A group is written only after the state, so offsets there and none here mean that the state is gone. */
    void checkNotLost(Subscription subscription) {
        if (hasNoOffsets() && brokers.hasMirror(subscription.group()) && hasNoOffsets()) {
            throw new KafkaError(
                    "the state of %s is lost: its consumer group %s at %s has offsets, but Redis has none, so reading on would repeat or miss results\n  check that this is the right Redis\n  or, to start afresh: tenon drop PIPELINE_FILE --redis URL --yes"
                            .formatted(engine.pipeline().name(), subscription.group(), subscription.cluster()),
                    false);
        }
    }

    private boolean hasNoOffsets() {
        Status status = engine.status();
        return topics.stream()
                .allMatch(topic -> status.feed(topic.feed()).offsets().isEmpty());
    }

    void keepUp() {
        keepUp(engine.status());
    }

    /** Returns the status, with that done. */
    Status keepUp(Status status) {
        List<Input> inputs = new ArrayList<>();
        for (TopicFeed topic : topics) {
            inputs.addAll(topic.starts(status));
            topic.completion(status).ifPresent(inputs::add);
            String name = topic.from().topic();
            if (topic.ends().known().isEmpty() && missing.add(name)) {
                complaints.warn("waiting, as " + brokers.missing(name));
            }
        }
        if (inputs.isEmpty()) {
            return status;
        }
        CompletableFuture<Void> unused = engine.ingest(inputs);
        return engine.status();
    }
}
