package dev.tenon.functions.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaFrom;
import dev.tenon.connectors.kafka.SchemaRegistry;
import dev.tenon.connectors.kafka.TopicSample;
import dev.tenon.engine.Input;
import dev.tenon.engine.state.Records;
import dev.tenon.formats.cloudevents.BadEvent;
import dev.tenon.formats.cloudevents.StructuredMode;
import dev.tenon.functions.cli.Failure;
import dev.tenon.functions.wiring.KafkaFeeds;
import dev.tenon.join.spec.Feed;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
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
            throw Failure.wrongCall("a topic is written kafka://HOST:PORT/TOPIC, as in kafka://localhost:9092/orders");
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

    /** Debezium calls its topics PREFIX.SCHEMA.TABLE. */
    @Override
    public String name() {
        return topic.topic().replaceFirst("^.*\\.(?!v?\\d+$)(?=.)", "");
    }

    /** What may be a secret is left to the environment. */
    @Override
    public String from() {
        StringJoiner settings = new StringJoiner(", ", "{kafka: {", "}}");
        settings.add("bootstrap: " + Yaml.value(topic.cluster().bootstrap()));
        settings.add("topic: " + Yaml.value(topic.topic()));
        SchemaRegistry registry = topic.registry();
        if (registry != null) {
            settings.add("schema-registry: "
                    + (registry.userInfo().isPresent() ? variable("SCHEMA_REGISTRY") : Yaml.value(registry.url())));
        }
        StringJoiner options = new StringJoiner(", ", "options: {", "}");
        topic.cluster()
                .options()
                .forEach((name, value) -> options.add(Yaml.key(name) + ": "
                        + (KafkaCluster.isSecret(name) ? variable("KAFKA_" + name) : Yaml.value(value))));
        return (topic.cluster().options().isEmpty() ? settings : settings.add(options.toString())).toString();
    }

    private static String variable(String name) {
        return Yaml.key("${" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "}");
    }

    @Override
    public void scan(Records scanned) {
        for (TopicSample.Value value : records.values()) {
            scanned.json(KafkaFeeds.isStructured(value.attributes()) ? dataOf(value.json()) : value.json());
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
        records.decode(feed, KafkaFeeds.decoder(feed), inputs);
    }
}
