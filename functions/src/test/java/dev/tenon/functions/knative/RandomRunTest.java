package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.IN_MEMORY;
import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Outages, kills and disorder at random. For more runs, give {@code -Druns=N}; to repeat one, {@code -Dseed=N}. */
class RandomRunTest {
    private static final Duration TRAFFIC = ofMinutes(15);

    static LongStream seeds() {
        return LongStream.range(ShopCluster.SEED, ShopCluster.SEED + Integer.getInteger("runs", 4));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void theResultsAreThoseOfTheBatchQuery(long seed, @TempDir Path folder) throws IOException {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        boolean hasMarks = seed % 4 == 1 || seed % 4 == 2;
        Cluster.BrokerClass brokerClass = seed % 4 == 0 ? IN_MEMORY : KAFKA;
        try (ShopCluster test = new ShopCluster(brokerClass, seed)) {
            Cluster cluster = test.cluster;
            Path pipeline = Shop.edited(folder, "name: shop", "name: shop\nshards: " + (seed % 4 == 2 ? 2 : 1));
            test.deploy(
                    hasMarks || brokerClass == IN_MEMORY
                            ? Manifests.of(pipeline)
                            : Manifests.of(pipeline, "--unordered"));
            cluster.breakConnections(0.05);
            Instant end = cluster.now().plus(TRAFFIC);

            while (cluster.now().isBefore(end)) {
                Duration spell = ofSeconds(10 + random.nextInt(150));
                if (random.nextInt(4) > 0) {
                    test.startTraffic(spell, ofMillis(1000 + random.nextInt(9000)));
                }
                cluster.after(ofMillis(random.nextLong(spell.toMillis())), () -> disturb(test, random, hasMarks));
                cluster.run(spell);
            }
            test.settle();
            // A pipeline whose last pod was refused has set no alarm, and waits for the daily ping.
            cluster.run(ofDays(1));

            test.report("seed " + seed, test.counts());
            test.assertBatchResult();
        }
    }

    /** A fixed window does not cover the time that an event is queued in the Broker, so only marks are tried with that. */
    private static void disturb(ShopCluster test, Random random, boolean hasMarks) {
        Cluster cluster = test.cluster;
        Duration length = ofSeconds(1 + random.nextInt(random.nextBoolean() ? 30 : 500));
        int kind = random.nextInt(hasMarks ? 8 : 5);
        cluster.log("disturbance " + kind + " for " + length);
        switch (kind) {
            case 0 -> test.join().pods().forEach(Pod::kill);
            case 1 -> test.join().pods().forEach(Pod::drain);
            case 2 -> {
                test.join().scaleWhenBusy(1 + random.nextInt(4));
                cluster.setStartTime(ofMillis(100 + random.nextInt(10_000)));
            }
            case 3 -> {
                test.join().refusePods(true);
                test.join().pods().forEach(random.nextBoolean() ? Pod::kill : Pod::drain);
                cluster.after(length, () -> test.join().refusePods(false));
            }
            case 4 -> {
                cluster.redis().setDown(true);
                cluster.after(length, () -> cluster.redis().setDown(false));
            }
            case 5 -> cluster.kafka().stall(random.nextInt(10), length);
            case 6 -> cluster.kafka().restartDispatcher(length);
            default -> cluster.kafka().addPartitions(1 + random.nextInt(3));
        }
    }
}
