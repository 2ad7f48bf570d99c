package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.spec.Feed;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.engine.connector.Sample;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.StructuredMode;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A topic as a sample, named as {@code kafka://HOST:PORT/TOPIC?schema-registry=URL&OPTION=VALUE}. */
record SampleTopic(KafkaFrom topic, TopicSample records) implements Sample {
    private static final String SCHEME = "kafka://";
    private static final Pattern ADDRESS = Pattern.compile(SCHEME + "([^/@?\\s]+)/([\\w.-]+)(?:\\?(.*))?");

    static boolean isAddress(String argument) {
        return argument.startsWith(SCHEME);
    }

    static SampleTopic of(String address) {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new ConnectorError.BadAddress(
                    "a topic is written kafka://HOST:PORT/TOPIC, as in kafka://localhost:9092/orders");
        }
        Map<String, String> options = new TreeMap<>();
        for (String parameter : Objects.requireNonNullElse(parts.group(3), "").split("&", -1)) {
            String[] pair = parameter.split("=", 2);
            if (pair.length == 2) {
                String escaped = pair[1].replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25");
                options.put(pair[0], URLDecoder.decode(escaped, UTF_8));
            }
        }
        String registry = options.remove("schema-registry");
        String brokers = parts.group(1).contains(":") ? parts.group(1) : parts.group(1) + ":9092";
        KafkaFrom topic = new KafkaFrom(
                new KafkaCluster(brokers, options),
                parts.group(2),
                KafkaFrom.EARLIEST,
                registry == null ? null : new SchemaRegistry(registry.replaceFirst("/+$", "")),
                false);
        return new SampleTopic(topic, TopicSample.read(topic));
    }

    /** Returns the last part of the topic's name, since Debezium calls its topics PREFIX.SCHEMA.TABLE. */
    @Override
    public String name() {
        return topic.topic().replaceFirst("^.*\\.(?!v?\\d+$)(?=.)", "");
    }

    /** Returns the settings for a pipeline file, with an environment variable in place of each possible secret. */
    @Override
    public Map<String, ?> from() {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("bootstrap", topic.cluster().bootstrap());
        settings.put("topic", topic.topic());
        SchemaRegistry registry = topic.registry();
        if (registry != null) {
            settings.put(
                    "schema-registry",
                    registry.userInfo().isPresent() ? new Variable("SCHEMA_REGISTRY") : registry.url());
        }
        Map<String, Object> options = new LinkedHashMap<>();
        topic.cluster()
                .options()
                .forEach((name, value) -> options.put(
                        name,
                        KafkaCluster.isSecret(name)
                                ? new Variable(
                                        "KAFKA_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_"))
                                : value));
        if (!options.isEmpty()) {
            settings.put("options", options);
        }
        return Map.of("kafka", settings);
    }

    @Override
    public void scan(Records scanned) {
        for (TopicSample.Value value : records.values()) {
            scanned.json(RecordDecoder.isStructured(value.attributes()) ? dataOf(value.json()) : value.json());
        }
    }

    private static byte[] dataOf(byte[] event) {
        try {
            return StructuredMode.read(event, false).get(0).data();
        } catch (BadEvent reportedByTheTrial) {
            return new byte[0];
        }
    }

    @Override
    public void decode(Feed feed, Consumer<Input> inputs) {
        records.decode(feed, RecordDecoder.of(feed), inputs);
    }
}
