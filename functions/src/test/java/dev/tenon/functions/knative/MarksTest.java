package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.IN_MEMORY;
import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Marks, from the printed manifests through a Broker and back. The rules themselves are in {@code BarriersTest}. */
class MarksTest {
    /** The default redelivery window, and a little less. */
    private static final Duration WINDOW = ofSeconds(350);

    private static List<Event> marks(ShopCluster test) {
        return test.cluster.broker("default").posted().stream()
                .filter(event -> event.type().equals("dev.tenon.mark"))
                .toList();
    }

    @Test
    void marksStopOnceTheResultIsOutThoughItsOrderIsStillKept() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            test.placeAndPay("o1");
            test.awaitResults(1, ofSeconds(15));
            // The payment's row is due a few seconds after the result.
            test.cluster.run(ofSeconds(15));
            int sent = marks(test).size();

            test.cluster.run(ofMinutes(10));

            assertThat(marks(test)).hasSize(sent);
            assertThat(test.join().pods()).isEmpty();
            assertThat(test.cluster.deadLetters().events()).isEmpty();
        }
    }

    @Test
    void underAnotherSinkMarksStillGoToTheBroker() {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            Subscriber sink = test.cluster.host("audit.example");
            test.deploy("--sink", "http://audit.example/").placeAndPay("o1");

            test.cluster.runUntil(
                    "the result", ofSeconds(15), () -> !sink.events().isEmpty());

            assertThat(sink.events()).extracting(Event::type).containsExactly(Shop.SETTLED);
        }
    }

    @Test
    void underAnotherSinkAnInMemoryBrokerGetsTheFixedWindow() {
        try (ShopCluster test = new ShopCluster(IN_MEMORY)) {
            Subscriber sink = test.cluster.host("audit.example");
            test.deploy("--sink", "http://audit.example/").placeAndPay("o1");

            assertThat(test.cluster.runUntil(
                            "the result", ofMinutes(8), () -> !sink.events().isEmpty()))
                    .isGreaterThan(WINDOW);
        }
    }

    @Test
    void aKafkaBrokerThatRefusesMarksGetsTheFixedWindowAndTheLogSaysWhy() {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            Subscriber sink = test.cluster.host("audit.example");
            test.cluster.enableOidc();
            test.deploy("--sink", "http://audit.example/").placeAndPay("o1");
            assertThat(test.cluster.runUntil(
                            "the result", ofMinutes(8), () -> !sink.events().isEmpty()))
                    .isGreaterThan(WINDOW);
            assertThat(test.cluster.log()).anyMatch(line -> line.matches("(?s).*did not take a mark.*--namespace.*"));
        }
    }

    /** A SinkBinding mounts its token only once it has made it, so a first revision may have none. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFirstRevisionThatCannotPostMarksLeavesTheTicksToTheSecond(boolean hasAddress) {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            Subscriber sink = test.cluster.host("audit.example");
            test.cluster.enableOidc();
            Manifests whole =
                    Manifests.of(Shop.PIPELINE, "--sink", "http://audit.example/", "--namespace", Cluster.NAMESPACE);
            test.cluster.apply(
                    hasAddress
                            ? Manifests.of(Shop.PIPELINE, "--sink", "http://audit.example/")
                            : Manifests.of(Shop.PIPELINE)
                                    .edit(
                                            "SinkBinding",
                                            binding ->
                                                    ((ObjectNode) binding.at("/spec/subject")).put("name", "another")));
            test.cluster.apply(whole);
            test.cluster.publish(test.shop.snapshotRow(1, "gold", true, test.cluster.now()));
            test.placeAndPay("o1");

            test.cluster.runUntil(
                    "the result", ofSeconds(20), () -> !sink.events().isEmpty());
            assertThat(test.join().pods()).contains(test.join().allPods().get(0));
        }
    }

    @Test
    void aTriggerThatSomeoneMadeUnorderedGetsTheFixedWindow() {
        Manifests unordered = Manifests.of(Shop.PIPELINE)
                .edit("Trigger", trigger -> ((ObjectNode) trigger.get("metadata")).remove("annotations"));
        try (ShopCluster test = new ShopCluster(KAFKA).deploy(unordered)) {
            test.placeAndPay("o1");

            assertThat(test.awaitResults(1, ofMinutes(8))).isGreaterThan(WINDOW);
        }
    }

    @Test
    void nothingIsLateThroughAStalledPartitionARestartedDispatcherAndAddedPartitions() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            test.join().scaleWhenBusy(2);
            test.startTraffic(ofMinutes(12), ofSeconds(4));
            test.cluster.run(ofSeconds(30));
            test.cluster.kafka().stall(3, ofMinutes(8));
            test.cluster.run(ofMinutes(9));
            test.cluster.kafka().restartDispatcher(ofSeconds(40));
            test.cluster.run(ofMinutes(1));
            test.cluster.kafka().addPartitions(10);

            test.cluster.run(ofMinutes(36));

            assertThat(test.deadLetters()).isEmpty();
            test.assertBatchResult();
        }
    }
}
