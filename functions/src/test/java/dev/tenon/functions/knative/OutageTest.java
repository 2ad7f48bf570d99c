package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever fails, no event becomes late, and each is joined or a dead letter, never both. */
class OutageTest {
    private static final Duration OUTAGE = ofMinutes(20);

    @ParameterizedTest
    @CsvSource({"KAFKA, , kill", "KAFKA, , drain", "KAFKA, --unordered, drain", "IN_MEMORY, , kill"})
    void podsAreRefusedForTwentyMinutesUnderTraffic(Cluster.BrokerClass brokerClass, String option, String end) {
        try (ShopCluster test =
                new ShopCluster(brokerClass).deploy(Stream.ofNullable(option).toArray(String[]::new))) {
            // A fixed window lets the watermark start only after six minutes.
            Duration before = ofMinutes(brokerClass == KAFKA && option == null ? 1 : 7);
            test.startTraffic(before.plus(OUTAGE).plusMinutes(1), ofSeconds(4));
            test.cluster.run(before);

            test.join().refusePods(true);
            test.join().pods().forEach(end.equals("kill") ? Pod::kill : Pod::drain);
            test.cluster.run(OUTAGE);
            test.join().refusePods(false);
            test.settle();

            test.report("%s %s %s".formatted(brokerClass, option, end), test.counts());
            // A draining pod posts marks, which then use up the partitions' retries in place of events.
            assertThat(test.deadLetters().size()).isGreaterThanOrEqualTo(end.equals("kill") ? 1 : 0);
            test.assertBatchResult();
        }
    }

    @Test
    void aPartitionThatFallsBehindForTwentyMinutesMakesNothingLate() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            test.startTraffic(OUTAGE, ofSeconds(15));

            test.cluster.kafka().stall(3, OUTAGE);
            test.settle();

            assertThat(test.deadLetters()).isEmpty();
            test.assertBatchResult();
        }
    }

    @Test
    void anAlarmOnTimeDoesNotMakeAnOrderUnpaidWhosePaymentIsStuck() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            Cluster cluster = test.cluster;
            test.placeOrder("o1");
            cluster.run(ofMinutes(20));

            cluster.kafka().stall(cluster.kafka().partitionOf("o1"), ofHours(1));
            cluster.publish(test.shop.payment("o1", cluster.now()).with("partitionkey", "o1"));
            cluster.run(ofMinutes(62));

            test.assertBatchResult();
        }
    }

    @Test
    void aDispatcherThatIsDownForLongerThanTheWindowMakesNothingLate() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            test.startTraffic(OUTAGE, ofSeconds(10));
            test.cluster.run(ofSeconds(63));

            test.cluster.kafka().restartDispatcher(OUTAGE);
            test.cluster.run(OUTAGE);
            test.settle();

            test.assertBatchResult();
        }
    }

    @Test
    void partitionsThatAreAddedAreWaitedForToo() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy()) {
            test.startTraffic(ofMinutes(2), ofSeconds(1));
            test.cluster.run(ofSeconds(30));

            test.cluster.kafka().addPartitions(6);
            test.cluster.run(ofMinutes(1));
            test.cluster.kafka().stall(13, ofMinutes(1));
            test.settle();

            test.assertBatchResult();
            int before = test.results.arrivals().size();
            test.placeAndPay("last");
            test.awaitResults(before + 1, ofSeconds(15));
        }
    }

    @Test
    void aNewRevisionWithMarksTakesOverFromOneWithoutUnderTraffic() {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy("--unordered")) {
            test.cluster.breakConnections(0.3);
            test.startTraffic(ofMinutes(2), ofSeconds(2));
            test.cluster.run(ofSeconds(20));

            test.cluster.apply(Manifests.of(Shop.PIPELINE));
            test.settle();

            assertThat(test.join().revisions()).isEqualTo(2);
            test.assertBatchResult();
        }
    }
}
