package dev.tenon.connectors.kafka;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.Times;
import dev.tenon.engine.Input;
import java.util.Map;

/** What the state remembers of a feed's topic, beside its offsets. */
record TopicMetadata(Feed feed, String topic) {
    private static final String CAUGHT_UP_AT = "caught-up-at";
    private static final String HAS_GROWN = "has-grown";
    private static final String RETRIED_LOAD = "retried-load";

    /** Returns the stored topic id, or zero. It is kept under the topic's name, so that a feed can change topics. */
    long id(Map<String, Long> facts) {
        return facts.getOrDefault("id:" + topic, 0L);
    }

    Input id(long id) {
        return new Input.ReaderValue(feed, "id:" + topic, id);
    }

    /** Whether the offsets belong to an earlier topic of this name. */
    boolean isOfAnother(Map<String, Long> facts, long id) {
        return id != 0 && id(facts) != 0 && id(facts) != id;
    }

    /** Returns the last time at which the table was known to have missed no tombstone, or the beginning of time. */
    long caughtUpAt(Map<String, Long> facts) {
        return facts.getOrDefault(CAUGHT_UP_AT, Times.BEGINNING);
    }

    Input caughtUpAt(long micros) {
        return new Input.ReaderValue(feed, CAUGHT_UP_AT, micros);
    }

    /** Whether partitions were added to the topic after it had records. */
    boolean hasGrown(Map<String, Long> facts) {
        return facts.getOrDefault(HAS_GROWN, 0L) != 0;
    }

    Input hasGrown(boolean has) {
        return new Input.ReaderValue(feed, HAS_GROWN, has ? 1 : 0);
    }

    /** The id of the latest load that was begun because the one before it took too long. */
    long retriedLoad(Map<String, Long> facts) {
        return facts.getOrDefault(RETRIED_LOAD, -1L);
    }

    Input retriedLoad(long id) {
        return new Input.ReaderValue(feed, RETRIED_LOAD, id);
    }
}
