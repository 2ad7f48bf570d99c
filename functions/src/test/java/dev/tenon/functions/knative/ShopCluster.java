package dev.tenon.functions.knative;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** The shop example on a simulated cluster, with a subscriber to its results. */
public final class ShopCluster implements AutoCloseable {
    /** A run is the same every time. Give {@code -Dseed=N} for another. */
    public static final long SEED = Long.getLong("seed", 1);

    public final Cluster cluster;
    public final Shop shop = new Shop();
    public final Subscriber results;

    public ShopCluster(Cluster.BrokerClass brokerClass, long seed) {
        cluster = new Cluster(brokerClass, seed);
        results = cluster.subscribe("default", Shop.SETTLED, 10);
    }

    public ShopCluster(Cluster.BrokerClass brokerClass) {
        this(brokerClass, SEED);
    }

    /** Deploys, sends a snapshot in which customer 1 is gold, and waits until no pod is left. */
    public ShopCluster deploy(Manifests manifests) {
        cluster.apply(manifests);
        cluster.publish(shop.snapshotRow(1, "gold", true, cluster.now()));
        awaitNoPods();
        return this;
    }

    public ShopCluster deploy(String... options) {
        return deploy(Manifests.of(Shop.PIPELINE, options));
    }

    public Service join() {
        return cluster.service(Shop.JOIN);
    }

    public void awaitNoPods() {
        cluster.runUntil(
                "no pod is left", Duration.ofHours(1), () -> join().pods().isEmpty());
    }

    public void placeOrder(String id) {
        cluster.publish(shop.order(id, 1, cluster.now()));
    }

    public void placeAndPay(String id) {
        placeOrder(id);
        cluster.publish(shop.payment(id, cluster.now()));
    }

    /** Gives the time until so many results have come. */
    public Duration awaitResults(int count, Duration limit) {
        return cluster.runUntil(
                count + " results", limit, () -> results.arrivals().size() >= count);
    }

    /** For this long, places an order at each period. Four of five are paid within a minute, and tiers change. */
    public void startTraffic(Duration length, Duration period) {
        Random random = new Random(cluster.scheduler.random().nextLong());
        for (Duration at = Duration.ZERO; at.compareTo(length) < 0; at = at.plus(period)) {
            String id = "o" + cluster.now().plus(at).toEpochMilli();
            cluster.after(at, () -> {
                // Within the sources' watermark, a producer's events are out of order.
                cluster.publish(
                        shop.order(id, 1 + random.nextInt(3), cluster.now().minusMillis(random.nextInt(3000))));
                if (random.nextInt(5) > 0) {
                    cluster.after(
                            Duration.ofMillis(random.nextInt(60_000)),
                            () -> cluster.publish(shop.payment(id, cluster.now())));
                }
                if (random.nextInt(10) == 0) {
                    cluster.publish(shop.update(1 + random.nextInt(3), "tier-" + id, cluster.now()));
                }
            });
        }
    }

    /** Lets the time pass in which every order that has been placed, or soon will be, must come out. */
    public void settle() {
        cluster.breakConnections(0);
        cluster.run(ofHours(2));
    }

    /** Of all the pipeline's pods. */
    public Duration podTimeSince(Instant from) {
        return cluster.services().stream()
                .map(service -> service.podTimeSince(from))
                .reduce(Duration.ZERO, Duration::plus);
    }

    public String counts() {
        long events = cluster.broker("default").posted().stream()
                .filter(event -> event.attributes().get("source").equals("/shop"))
                .count();
        return "%d events, %d dead letters, %d late, %d results"
                .formatted(events, deadLetters().size(), late().size(), rows().size());
    }

    /** Prints a figure, if {@code -Dfigures=true} asks for them. */
    public void report(String what, Object figure) {
        if (Boolean.getBoolean("figures")) {
            System.out.println("figure: " + what + ": " + figure);
        }
    }

    public List<String> rows() {
        return results.events().stream().map(Shop::row).toList();
    }

    /** What Tenon has reported as late or rejected. */
    public List<Event> late() {
        return cluster.broker("default").posted().stream()
                .filter(event ->
                        event.type().equals("dev.tenon.late") || event.type().equals("dev.tenon.rejected"))
                .toList();
    }

    /** The ids of the shop's own events that are dead letters. */
    public Set<String> deadLetters() {
        return cluster.deadLetters().events().stream()
                .filter(event -> event.type().startsWith("shop."))
                .map(Event::id)
                .collect(Collectors.toSet());
    }

    /** Nothing was late, no process failed, and the results are the batch query's over all but the dead letters. */
    public void assertBatchResult() {
        assertThat(cluster.crashes()).as("%s", cluster).isEmpty();

        // No subscriber can keep an event from the dead letters if its acknowledgement is lost.
        Set<String> leftOut = new HashSet<>(deadLetters());
        leftOut.removeIf(cluster::lostAcknowledgementOf);
        List<String> missing = new ArrayList<>(shop.batchResult(leftOut));
        List<String> wrong = new ArrayList<>();
        for (String row : rows()) {
            if (!missing.remove(row)) {
                wrong.add(row);
            }
        }
        assertThat(late().size() + wrong.size() + missing.size())
                .withFailMessage(
                        "%s%ntoo many: %s%nmissing: %s%nlate: %s%n%s",
                        counts(),
                        first(wrong),
                        first(missing),
                        first(late().stream().map(Event::data).toList()),
                        cluster)
                .isZero();
    }

    private static List<String> first(List<String> all) {
        return all.subList(0, Math.min(3, all.size()));
    }

    @Override
    public void close() {
        cluster.close();
    }
}
