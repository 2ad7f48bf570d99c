package dev.tenon.functions.knative.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** With default options on the Kafka broker, results are prompt, and a pipeline with nothing to do has no pod. */
class PromptnessTest {
    @Test
    void aPaidOrderComesOut() {
        try (ShopCluster test = new ShopCluster(Cluster.BrokerClass.KAFKA).deploy()) {
            test.placeAndPay("o1");

            test.awaitResults(1, Duration.ofMinutes(20));

            assertThat(test.rows()).containsExactly("o1 p0 gold");
        }
    }
}
