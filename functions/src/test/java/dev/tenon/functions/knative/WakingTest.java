package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An unpaid order comes out on time, whatever becomes of the pods that wait for it. */
class WakingTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"1, 1d", "2, 1d", "1, 1h"})
    void aLongRetentionRunsOutOnTimeWithAPodForLittleOfIt(int shards, String pingPeriod) throws IOException {
        try (ShopCluster test = deploy("retention: 5h\nshards: " + shards, "--tick-period", pingPeriod)) {
            Instant start = test.cluster.now();
            test.placeOrder("o1");
            assertThat(test.awaitResults(1, ofHours(6)))
                    .isBetween(ofHours(5), ofHours(5).plusMinutes(1));
            assertThat(test.join().podTimeSince(start)).isLessThan(ofMinutes(20));
        }
    }

    @Test
    void aPodThatIsStoppedWhileSomethingIsDueHasAnotherStarted() throws IOException {
        try (ShopCluster test = deploy("retention: 100s")) {
            test.placeOrder("o1");
            test.cluster.run(ofSeconds(10));
            test.join().pods().forEach(Pod::drain);
            assertThat(test.awaitResults(1, ofMinutes(3))).isLessThan(ofSeconds(100));
        }
    }

    @Test
    void aPodThatWakesWhileRedisIsDownStaysUntilItIsBack() throws IOException {
        try (ShopCluster test = deploy("retention: 11m")) {
            test.placeOrder("o1");
            test.cluster.run(ofMinutes(1));
            test.awaitNoPods();
            test.cluster.redis().setDown(true);
            test.cluster.run(ofMinutes(10));
            test.cluster.redis().setDown(false);
            assertThat(test.awaitResults(1, ofMinutes(2))).isLessThan(ofSeconds(15));
        }
    }

    /** The alarm's attempt times out, and the Broker brings it again only after its whole delay. */
    @Test
    void aStartThatTakesLongerThanTheTriggersTimeoutStillWakesItOnTime() throws IOException {
        try (ShopCluster test = deploy("retention: 45m")) {
            test.cluster.setStartTime(ofSeconds(25));
            test.placeOrder("o1");

            assertThat(test.awaitResults(1, ofHours(1))).isLessThan(ofMinutes(46));
            test.cluster.run(ofHours(1));
            assertThat(test.join().pods()).isEmpty();
        }
    }

    /** The shop's orders and payments, with no time bound and no table in the join. */
    private ShopCluster deploy(String lines, String... options) throws IOException {
        String example = Files.readString(Shop.PIPELINE);
        String pipeline = example.substring(0, example.indexOf("tables:")) + """
                query: SELECT o.order_id, p.payment_id FROM orders o LEFT JOIN payments p ON p.order_id = o.order_id
                to: {cloudevents: {type: shop.order.settled}}
                """ + lines;
        return new ShopCluster(KAFKA)
                .deploy(Manifests.of(Files.writeString(folder.resolve("shop.yaml"), pipeline), options));
    }
}
