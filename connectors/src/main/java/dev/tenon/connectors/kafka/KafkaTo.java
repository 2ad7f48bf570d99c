package dev.tenon.connectors.kafka;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.To;
import dev.tenon.engine.connector.ReadableSink;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * A topic that takes output, and those beside it for late and rejected rows and for expectation reports.
 *
 * @param type the CloudEvents type of a result
 */
public record KafkaTo(KafkaCluster cluster, String topic, OptionalInt keyColumn, String type) implements ReadableSink {
    static final String DEFAULT_TYPE = "dev.tenon.result";

    /** The longest of the suffixes, for which the topic's name must leave space. */
    static final String EXPECTATION_SUFFIX = ".expectation";

    public String lateTopic() {
        return topic + ".late";
    }

    public String rejectedTopic() {
        return topic + ".rejected";
    }

    /** Returns the topic for expectation reports, which only a pipeline with expectations needs. */
    public String expectationTopic() {
        return topic + EXPECTATION_SUFFIX;
    }

    public List<String> topics(Pipeline pipeline) {
        return pipeline.expectations().isEmpty()
                ? List.of(topic, lateTopic(), rejectedTopic())
                : List.of(topic, lateTopic(), rejectedTopic(), expectationTopic());
    }

    @Override
    public String connector() {
        return "kafka";
    }

    @Override
    public String description(Plan plan) {
        return "the topic " + topic
                + (keyColumn.isPresent()
                        ? ", keyed by "
                                + plan.select().get(keyColumn.getAsInt()).name()
                        : "");
    }

    @Override
    public boolean takesEvents() {
        return true;
    }

    @Override
    public boolean canExpireRows() {
        return true;
    }

    @Override
    public String placeKey() {
        return "topic";
    }

    @Override
    public boolean sharesPlaceWith(To other) {
        return other instanceof KafkaTo to && cluster.sharesBrokerWith(to.cluster) && topic.equals(to.topic);
    }

    @Override
    public String label() {
        return "the topic " + topic;
    }

    @Override
    public boolean exists() {
        return !TopicScan.of(this).held().isEmpty();
    }

    @Override
    public void read(long firstOfEachPartition, Consumer<StoredRow> rows) {
        TopicScan.of(this).values(firstOfEachPartition, rows);
    }

    @Override
    public To forSide(SideSink.Role role, Setting setting) {
        if (keyColumn.isPresent()) {
            throw setting.error(setting.name() + " has a key, which only results have", "remove it");
        }
        return type.equals(DEFAULT_TYPE) ? new KafkaTo(cluster, topic, keyColumn, "dev.tenon." + role.key()) : this;
    }
}
