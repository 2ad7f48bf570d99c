package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The manifests are right on either broker and with each option, if not always as prompt. */
class OtherSetUpsTest {
    @ParameterizedTest
    @CsvSource({"IN_MEMORY,", "KAFKA, --unordered", "KAFKA,"})
    void theResultIsTheBatchResultAndTheBrokerIsNotFlooded(Cluster.BrokerClass brokerClass, String option) {
        try (ShopCluster test =
                new ShopCluster(brokerClass).deploy(Stream.ofNullable(option).toArray(String[]::new))) {
            Cluster cluster = test.cluster;
            test.placeAndPay("first");
            test.report(brokerClass + " " + option + ": a paid order", test.awaitResults(1, ofMinutes(7)));
            test.startTraffic(ofMinutes(3), ofSeconds(3));

            // The last payment comes a minute after the traffic's end, and the fixed window is six minutes.
            cluster.run(Shop.BOUND.plusMinutes(3 + 1 + 6 + 1));

            test.assertBatchResult();
            assertThat(test.results.arrivals()).hasSameSizeAs(test.rows());
            long own = cluster.broker("default").posted().stream()
                    .filter(event -> event.type().startsWith("dev.tenon."))
                    .count();
            test.report(brokerClass + " " + option + ": marks and alarms", own);
            // Where marks work, each of ten partitions gets about one a second while rows wait.
            assertThat(own).isLessThan(brokerClass == KAFKA && option == null ? 4_000 : 300);
            assertThat(cluster.deadLetters().events()).isEmpty();

            cluster.run(ofHours(1));
            Instant morning = cluster.now();
            cluster.run(ofDays(1));
            assertThat(test.podTimeSince(morning))
                    .as("%s", cluster)
                    .isLessThan(ofDays(1).dividedBy(500));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://results.example/", "broker:results"})
    void withASinkElsewhereMarksAndAlarmsStillGoToTheBrokerThatEventsComeFrom(String sink) {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            Cluster cluster = test.cluster;
            cluster.enableOidc();
            Subscriber results = sink.startsWith("http")
                    ? cluster.host("results.example")
                    : cluster.subscribe("results", Shop.SETTLED, 0);
            test.deploy("--sink", sink, "--namespace", Cluster.NAMESPACE);
            Instant placed = cluster.now();

            test.placeAndPay("o1");
            test.placeOrder("o2");

            cluster.runUntil(
                    "the paid order", ofSeconds(15), () -> results.arrivals().size() == 1);
            cluster.runUntil(
                    "the unpaid order",
                    Shop.BOUND.plusMinutes(1),
                    () -> results.arrivals().size() == 2);
            assertThat(results.events()).map(Shop::row).containsExactly("o1 p0 gold", "o2 NULL gold");
            assertThat(cluster.broker("results").posted())
                    .allMatch(event -> event.type().equals(Shop.SETTLED));
            assertThat(test.results.arrivals()).isEmpty();
            assertThat(test.podTimeSince(placed)).isLessThan(ofMinutes(10));
        }
    }

    @Test
    void withOidcOnlyKnativeMayPostToTheJoin() {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            test.cluster.enableOidc();
            test.deploy("--oidc", "--namespace", Cluster.NAMESPACE);

            assertThat(test.cluster.postTo(Shop.JOIN, new Shop().order("stranger", 1, test.cluster.now())))
                    .isEqualTo(401);

            test.placeAndPay("o1");
            test.placeOrder("o2");
            test.awaitResults(1, ofSeconds(15));
            test.awaitResults(2, Shop.BOUND.plusMinutes(1));

            // Without its alarms, this one depends on the ping's token.
            test.cluster.kafka().lose(event -> event.type().equals("dev.tenon.alarm"));
            test.placeOrder("o3");
            test.awaitResults(3, ofDays(1));
            assertThat(test.deadLetters()).isEmpty();
            test.assertBatchResult();
        }
    }
}
