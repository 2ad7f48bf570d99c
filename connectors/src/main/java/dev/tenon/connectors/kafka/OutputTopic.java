package dev.tenon.connectors.kafka;

import java.util.Optional;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.TopicConfig;

/** The settings of a topic that decide which records it takes. */
record OutputTopic(boolean compacts, int maxBatchBytes) {
    /** Assumed if the login may not describe the topic. The broker then refuses the records that do not fit. */
    static final OutputTopic UNKNOWN = new OutputTopic(false, Integer.MAX_VALUE);

    static OutputTopic of(Config config) {
        CleanupPolicy cleanup = CleanupPolicy.of(config);
        return new OutputTopic(
                cleanup.isKnown() && cleanup.compacts(),
                Optional.ofNullable(config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG))
                        .map(ConfigEntry::value)
                        .map(Integer::parseInt)
                        .orElse(Integer.MAX_VALUE));
    }

    Optional<String> whyUnfitFor(KafkaTo to) {
        return compacts && to.keyColumn().isEmpty()
                ? Optional.of(
                        "the topic %s at %s is compacted, so it takes no result without a key\n  add to to.kafka: key: COLUMN, or set the topic's cleanup.policy to delete"
                                .formatted(to.topic(), to.cluster()))
                : Optional.empty();
    }
}
