package dev.tenon.functions.knative;

import static dev.tenon.functions.knative.Cluster.BrokerClass.IN_MEMORY;
import static dev.tenon.functions.knative.Cluster.BrokerClass.KAFKA;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Faults that were seen on real Knative. Where the manifests mend one, it is also provoked with the mend taken out,
 * which shows that the simulation can bring it about.
 */
class FaultsTest {
    @Test
    void aBrokerThatAsksForATokenGetsTheCurrentOne() {
        try (ShopCluster test = new ShopCluster(KAFKA)) {
            test.cluster.enableOidc();
            test.deploy();

            // One pod outlives its first token.
            test.startTraffic(ofMinutes(70), ofSeconds(50));
            test.cluster.run(ofMinutes(1));
            List<Pod> first = test.join().pods();
            test.cluster.run(ofMinutes(69));
            assertThat(test.join().pods()).isEqualTo(first);
            test.settle();

            assertThat(test.cluster.kafka().unauthorized()).isZero();
            test.assertBatchResult();
        }
    }

    @Test
    void timeInWhichTheJoinHasNoPodMakesNoEventLate() {
        String[] shortWindow = {"--retries", "5", "--timeout", "5s", "--unordered"};

        assertThat(lateAfterAnOutage(Manifests.of(Shop.PIPELINE, shortWindow))).isEmpty();
        assertThat(lateAfterAnOutage(withCoordinatorApart(Manifests.of(Shop.PIPELINE, shortWindow))))
                .isNotEmpty();
    }

    @Test
    void aDeadLetterIsNotAlsoJoined() {
        Manifests printed = Manifests.of(Shop.PIPELINE, "--retries", "1", "--unordered");
        Manifests unbounded = printed.edit(
                "Service", service -> service.withObject("/spec/template/spec").remove("responseStartTimeoutSeconds"));

        assertThat(joinedDeadLetters(printed)).isEmpty();
        assertThat(joinedDeadLetters(unbounded)).isNotEmpty();
    }

    @Test
    void onTheInMemoryBrokerASlowSubscriberGivesAHealthyOneNoCopies() {
        try (ShopCluster test = new ShopCluster(IN_MEMORY).deploy()) {
            test.cluster.subscribe("default", Shop.SETTLED, 0).answer(202, ofSeconds(8));

            test.placeAndPay("o1");
            test.cluster.run(ofMinutes(20));

            assertThat(test.results.arrivals()).hasSize(1);
        }
    }

    @Test
    void onTheInMemoryBrokerARefusingSubscriberGivesAHealthyOneFewCopies() {
        try (ShopCluster test = new ShopCluster(IN_MEMORY).deploy()) {
            Subscriber refusing = test.cluster.subscribe("default", Shop.SETTLED, 0);
            refusing.answer(400, Duration.ZERO);
            test.placeAndPay("o1");
            test.awaitResults(1, ofMinutes(7));

            test.cluster.run(ofMinutes(10));
            test.report("copies in ten minutes", test.results.arrivals().size());
            assertThat(test.results.arrivals()).hasSizeLessThan(20);

            refusing.answer(202, Duration.ZERO);
            test.cluster.run(ofMinutes(2));
            int copies = test.results.arrivals().size();
            test.cluster.run(ofDays(1));
            assertThat(test.results.arrivals()).hasSize(copies);
            test.assertBatchResult();
        }
    }

    @Test
    void theFirstRevisionHasItsSink() {
        Manifests printed = Manifests.of(Shop.PIPELINE);
        try (ShopCluster test = new ShopCluster(KAFKA).deploy(printed)) {
            assertThat(test.join().revisions()).isOne();
            assertThat(test.join().allPods()).allMatch(Pod::hasSink);
        }
        try (ShopCluster test = new ShopCluster(KAFKA).deploy(printed.last("SinkBinding"))) {
            assertThat(test.join().revisions()).isEqualTo(2);
            assertThat(test.join().allPods().get(0).hasSink()).isFalse();

            test.placeAndPay("o1");
            test.awaitResults(1, ofSeconds(15));
        }
    }

    private static List<Event> lateAfterAnOutage(Manifests manifests) {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy(manifests)) {
            test.startTraffic(ofMinutes(4), ofMillis(250));
            test.cluster.run(ofMinutes(1));
            refusePods(test, ofSeconds(100));
            test.report("late events", test.late().size());
            return test.late();
        }
    }

    private static List<String> joinedDeadLetters(Manifests manifests) {
        try (ShopCluster test = new ShopCluster(KAFKA).deploy(manifests)) {
            test.startTraffic(ofSeconds(20), ofSeconds(1));
            refusePods(test, ofSeconds(100));
            test.settle();
            assertThat(test.deadLetters()).isNotEmpty();
            List<String> both = test.results.events().stream()
                    .map(result -> result.json().get("order_id").asText())
                    .filter(test.deadLetters()::contains)
                    .toList();
            test.report("orders that are joined and dead letters", both.size());
            return both;
        }
    }

    private static void refusePods(ShopCluster test, Duration time) {
        test.join().refusePods(true);
        test.join().pods().forEach(Pod::kill);
        test.cluster.run(time);
        test.join().refusePods(false);
        test.cluster.run(ofMinutes(3));
    }

    /** Adds a Service that ticks whether or not the join has a pod, and takes the ticking from the join. */
    private static Manifests withCoordinatorApart(Manifests printed) {
        List<JsonNode> resources = new ArrayList<>();
        for (JsonNode original : printed.resources()) {
            if (Manifests.name(original).equals(Shop.JOIN)) {
                resources.add(inRole(original.deepCopy(), "join", 0));
                resources.add(inRole(original.deepCopy(), "coordinator", 1));
            } else {
                resources.add(original);
            }
        }
        return new Manifests(resources);
    }

    private static JsonNode inRole(ObjectNode resource, String role, int minScale) {
        resource.withObject("/metadata").put("name", "shop-" + role);
        if (Manifests.kind(resource).equals("SinkBinding")) {
            resource.withObject("/spec/subject").put("name", "shop-" + role);
            return resource;
        }
        resource.withObject("/spec/template/metadata/annotations").put("autoscaling.knative.dev/min-scale", minScale);
        ArrayNode arguments = resource.withArray("/spec/template/spec/containers/0/args");
        String file = arguments.get(1).asText();
        arguments.removeAll();
        Stream.of("serve", file, "--role", role, "--no-create", "--redelivery-window", "43s")
                .forEach(arguments::add);
        return resource;
    }
}
