package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With default options on the Kafka broker, results are prompt, and a pipeline with nothing to do has no pod. */
class PromptnessTest {
    private static final Duration WATERMARK = ofSeconds(5);

    private final ShopCluster test = new ShopCluster(KAFKA);
    private final Cluster cluster = test.cluster;

    @AfterEach
    void stop() {
        test.close();
    }

    @Test
    void aPaidOrderWakesAPodAndComesOutWithinFifteenSeconds() {
        test.deploy();

        test.placeAndPay("o1");

        test.report("a paid order, from no pod", test.awaitResults(1, ofSeconds(15)));
        test.assertBatchResult();
    }

    @Test
    void underSteadyTrafficEveryPaidOrderComesOutWithinFifteenSeconds() {
        test.deploy();
        Duration longest = Duration.ZERO;

        for (int order = 1; order <= 20; order++) {
            test.placeAndPay("o" + order);
            Duration wait = test.awaitResults(order, ofSeconds(15));
            longest = wait.compareTo(longest) > 0 ? wait : longest;
            cluster.run(ofSeconds(order % 20));
        }

        test.report("the slowest of 20 paid orders", longest);
        test.assertBatchResult();
    }

    @Test
    void anIdleDayHasAPodForUnderTwoThousandthsOfTheTime() {
        test.deploy();
        test.placeAndPay("o1");
        cluster.run(ofHours(2));

        // Long enough for any TTL to run out, were it not renewed.
        for (int day = 1; day <= 10; day++) {
            Instant morning = cluster.now();
            cluster.run(ofDays(1));
            Duration up = test.podTimeSince(morning);
            test.report("pod time on idle day " + day, up);
            assertThat(up).as("%s", cluster).isLessThan(ofDays(1).dividedBy(500));
        }

        test.placeAndPay("o2");
        test.awaitResults(2, ofSeconds(15));
        test.assertBatchResult();
    }

    /** An alarm has one of a few fixed delays, so a pod wakes now and then to set the next. */
    @ParameterizedTest
    @CsvSource({"30, 10", "300, 12"})
    void anUnpaidOrderComesOutAtMostAMinuteLateWithNoPodKeptUpForIt(
            int boundMinutes, int podMinutes, @TempDir Path folder) throws IOException {
        test.deploy(Manifests.of(Shop.edited(folder, "INTERVAL '30'", "INTERVAL '" + boundMinutes + "'")));
        Instant placed = cluster.now();
        Duration due = ofMinutes(boundMinutes).plus(WATERMARK);

        test.placeOrder("o1");

        Duration wait = test.awaitResults(1, due.plusMinutes(1));
        test.report("lateness of an order due in " + boundMinutes + " minutes", wait.minus(due));
        test.report("pod time until then", test.podTimeSince(placed));
        assertThat(wait).isGreaterThan(due);
        assertThat(test.podTimeSince(placed)).as("%s", cluster).isLessThan(ofMinutes(podMinutes));
        test.assertBatchResult();
        test.awaitNoPods();
    }

    @Test
    void aPaymentThatComesWhileNoPodIsUpStillMatches() {
        test.deploy();
        test.placeOrder("o1");
        cluster.run(ofMinutes(20));
        test.awaitNoPods();

        cluster.publish(test.shop.payment("o1", cluster.now()));
        test.awaitResults(1, ofSeconds(15));

        cluster.run(ofHours(1));
        assertThat(test.rows()).containsExactly("o1 p0 gold");
    }

    @Test
    void aLostAlarmDelaysARowUntilTheDailyPingAndLosesNothing() {
        test.deploy();
        // Tenon relies on alarms only once one has come back.
        test.placeOrder("o1");
        test.awaitResults(1, ofHours(1));
        cluster.kafka().lose(event -> event.type().equals("dev.tenon.alarm"));

        test.placeOrder("o2");
        cluster.run(ofHours(1));

        assertThat(test.rows()).hasSize(1);
        assertThat(test.join().pods()).isEmpty();
        test.report(
                "an order whose alarm is lost", test.awaitResults(2, ofDays(1)).plusHours(1));
        test.assertBatchResult();
    }

    @Test
    void oneReplicaTicksAtATimeAndAnotherTakesOverWhenItIsKilled() {
        test.deploy();
        test.join().scaleWhenBusy(3);
        test.startTraffic(ofSeconds(140), ofSeconds(2));
        cluster.run(ofMinutes(2));

        List<Pod> ticking = tickingInTheLast(ofSeconds(90));
        assertThat(test.join().pods()).hasSize(3);
        assertThat(ticking).hasSize(1);

        ticking.get(0).kill();
        cluster.run(ofSeconds(15));
        assertThat(tickingInTheLast(ofSeconds(5))).hasSize(1);
        test.settle();
        test.assertBatchResult();
    }

    /** A tick commits every second or so under traffic. */
    private List<Pod> tickingInTheLast(Duration time) {
        Instant from = cluster.now().minus(time);
        return test.join().pods().stream()
                .filter(pod -> pod.tickCommits().stream().anyMatch(from::isBefore))
                .toList();
    }
}
