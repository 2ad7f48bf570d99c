package dev.tenon.tools.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.connectors.kafka.KafkaCluster;
import dev.tenon.connectors.kafka.KafkaFrom;
import dev.tenon.connectors.kafka.KafkaTo;
import dev.tenon.connectors.kafka.SchemaRegistry;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.sql.PipelineError;
import dev.tenon.sql.PipelineFile;
import dev.tenon.tools.wiring.Connectors;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaSettingsTest {
    private static final String GOOD = """
            name: shop
            sources:
              orders:
                columns: {id: string, ts: timestamp}
                from:
                  kafka:
                    bootstrap: [one:9092, two:9092]
                    topic: orders
                    start: 2025-03-01
                    schema-registry: https://app:hunter2@registry/
                    options: {ssl.key.password: hunter2}
            query: SELECT ts, id FROM orders
            to: {kafka: {bootstrap: "two:9092", topic: out, key: ID}}
            """;

    @Test
    void readsTheSettingsAndShowsNoPassword() {
        Pipeline pipeline = PipelineFile.parse("p.yaml", GOOD, Map.of(), Connectors.kinds());

        assertThat(pipeline.sources().get(0).from())
                .isEqualTo(new KafkaFrom(
                        new KafkaCluster("one:9092,two:9092", Map.of("ssl.key.password", "hunter2")),
                        "orders",
                        Instant.parse("2025-03-01T00:00:00Z").toEpochMilli(),
                        new SchemaRegistry("https://app:hunter2@registry"),
                        false))
                .asString()
                .doesNotContain("hunter2");
        assertThat(((KafkaTo) pipeline.to()).keyColumn()).hasValue(1);
    }

    @Test
    void aSinksTopicLeavesSpaceForItsLongestSuffix() {
        KafkaTo longest = (KafkaTo)
                parse(GOOD.replace("topic: out", "topic: " + "t".repeat(237))).to();

        assertThat(longest.expectationTopic()).hasSize(249);
        assertThatThrownBy(() -> parse(GOOD.replace("topic: out", "topic: " + "t".repeat(238))))
                .hasMessageContaining("use up to 237 letters");
    }

    @Test
    void onlyAPipelineWithExpectationsNeedsTheirTopic() {
        Pipeline plain = parse(GOOD);
        Pipeline expecting = parse(GOOD + "expect:\n  - {name: has-id, check: id IS NOT NULL}\n");

        assertThat(((KafkaTo) plain.to()).topics(plain)).containsExactly("out", "out.late", "out.rejected");
        assertThat(((KafkaTo) expecting.to()).topics(expecting)).contains("out.expectation");
        assertThatThrownBy(() -> parse(GOOD.replace("topic: orders", "topic: out.expectation")))
                .hasMessageContaining("orders would read this pipeline's own");
    }

    private static Pipeline parse(String text) {
        return PipelineFile.parse("p.yaml", text, Map.of(), Connectors.kinds());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            one:9092         | one               | is not a list of brokers
            topic: orders    | topic: my orders  | which is not a topic's name
            topic: orders    | topic: out        | orders would read this pipeline's own results
            topic: orders    | topic: out.late   | orders would read this pipeline's own late or rejected rows
            2025-03-01       | yesterday         | write earliest, latest or a time
            https://         | ftp://            | schema-registry is not a URL
            ssl.key.password | auto.offset.reset | choose where to begin with start
            key: ID          | key: idd          | did you mean id?
            """)
    void refusesWhatCannotWork(String good, String bad, String message) {
        assertThatThrownBy(() -> PipelineFile.parse("p.yaml", GOOD.replace(good, bad), Map.of(), Connectors.kinds()))
                .isInstanceOf(PipelineError.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter2");
    }
}
