package dev.tenon.connectors.kafka;

import dev.tenon.core.time.Times;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;

/**
 * How a broker removes a topic's records.
 *
 * @param isKnown false if the login may not describe the topic's settings, so that Kafka's defaults for a compacted topic
 *     stand in
 * @param expires whether records go for their age, or for the topic's size
 * @param tombstones for how long compaction leaves a tombstone, at least
 */
record CleanupPolicy(boolean isKnown, boolean compacts, boolean expires, Duration tombstones) {
    static final CleanupPolicy UNKNOWN = new CleanupPolicy(false, true, false, Duration.ofDays(1));

    /** Assumed when the topic's setting is unknown. It is short, since a needless reload is safe, unlike a stop. */
    private static final Duration SHORT_TOMBSTONES = Duration.ofMinutes(5);

    static CleanupPolicy of(Config config) {
        String policy = value(config, TopicConfig.CLEANUP_POLICY_CONFIG, null);
        String tombstones = value(config, TopicConfig.DELETE_RETENTION_MS_CONFIG, null);
        if (policy == null) {
            return UNKNOWN;
        }
        boolean hasLimit = Stream.of(TopicConfig.RETENTION_MS_CONFIG, TopicConfig.RETENTION_BYTES_CONFIG)
                .anyMatch(name -> !"-1".equals(value(config, name, "-1")));
        return new CleanupPolicy(
                true,
                policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT),
                policy.contains(TopicConfig.CLEANUP_POLICY_DELETE) && hasLimit,
                tombstones == null ? UNKNOWN.tombstones : Duration.ofMillis(Long.parseLong(tombstones)));
    }

    private static @Nullable String value(Config config, String name, @Nullable String absent) {
        ConfigEntry entry = config.get(name);
        return entry == null || entry.value() == null ? absent : entry.value();
    }

    /** Whether a tombstone that was written at the first time can be gone by the second. */
    boolean outlastsTombstones(long fromMicros, long toMicros) {
        return exceeds(tombstones, fromMicros, toMicros);
    }

    /** Like {@link #outlastsTombstones}, but assumes a short retention if the setting is unknown. */
    boolean mayOutlastTombstones(long fromMicros, long toMicros) {
        return exceeds(isKnown ? tombstones : SHORT_TOMBSTONES, fromMicros, toMicros);
    }

    private boolean exceeds(Duration limit, long fromMicros, long toMicros) {
        return compacts
                && (fromMicros == Times.BEGINNING || toMicros - fromMicros > TimeUnit.MICROSECONDS.convert(limit));
    }
}
