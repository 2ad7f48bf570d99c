package dev.tenon.connectors.kafka;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** How to reach a Kafka cluster. The options are settings for its clients, and may hold passwords. */
public record KafkaCluster(String bootstrap, Map<String, String> options) {
    private static final Pattern SECRET = Pattern.compile("(?i)password|secret|token|jaas|\\.key$|user\\.info");

    /** Whether the value of this option must not be shown. */
    public static boolean isSecret(String option) {
        return SECRET.matcher(option).find();
    }

    public boolean sharesBrokerWith(KafkaCluster other) {
        return !Collections.disjoint(brokers(), other.brokers());
    }

    private List<String> brokers() {
        return List.of(bootstrap.toLowerCase(Locale.ROOT).split("\\s*,\\s*"));
    }

    /** Omits the options, which may hold passwords. */
    @Override
    public String toString() {
        return bootstrap;
    }
}
