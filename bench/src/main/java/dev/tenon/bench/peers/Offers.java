package dev.tenon.bench.peers;

import dev.tenon.bench.Order;
import dev.tenon.bench.peers.Topic.Event;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Orders and the offers made to their customer in the ten seconds before. Customers follow Zipf's law: the first of
 * 100,000 has a twelfth of the rows, so each offer to that one matches about 830 orders.
 */
record Offers(int size) implements Data {
    private static final int EVERY_MILLIS = 100;
    private static final int VALID_MILLIS = 10_000;
    private static final double[] CUMULATIVE_WEIGHTS = cumulativeWeights(100_000);

    @Override
    public List<Topic> topics() {
        return List.of(
                Payments.orders("skewed-orders", size, Offers::buyer),
                new Topic(
                        "offers",
                        offers(),
                        number -> Optional.of(made(number)),
                        number -> offer("f-" + number, recipient(number), made(number)),
                        (serial, time) -> offer(Topic.SENTINEL + serial, -2, time)));
    }

    @Override
    public Stream<Fingerprint> results() {
        long[] recipients =
                IntStream.range(0, offers()).mapToLong(Offers::recipient).toArray();
        return IntStream.range(0, size).mapToObj(Order::new).flatMap(order -> {
            long buyer = buyer(order);
            int first = (Math.max(0, order.number() - VALID_MILLIS) + EVERY_MILLIS - 1) / EVERY_MILLIS;
            return IntStream.rangeClosed(first, order.number() / EVERY_MILLIS)
                    .filter(offer -> recipients[offer] == buyer)
                    .mapToObj(offer -> Payments.fields(order, buyer).with("offer_id", "f-" + offer));
        });
    }

    private int offers() {
        return size / EVERY_MILLIS + 1;
    }

    private static Instant made(int offer) {
        return Order.START.plusMillis((long) offer * EVERY_MILLIS);
    }

    private static long buyer(Order order) {
        return zipf(order.draw("buyer", Integer.MAX_VALUE));
    }

    private static long recipient(int offer) {
        return zipf(new Order(offer).draw("recipient", Integer.MAX_VALUE));
    }

    private static long zipf(int uniform) {
        double total = CUMULATIVE_WEIGHTS[CUMULATIVE_WEIGHTS.length - 1];
        int found = Arrays.binarySearch(CUMULATIVE_WEIGHTS, total * uniform / Integer.MAX_VALUE);
        return found < 0 ? ~found : found;
    }

    private static double[] cumulativeWeights(int ranks) {
        double[] weights =
                IntStream.rangeClosed(1, ranks).mapToDouble(rank -> 1.0 / rank).toArray();
        Arrays.parallelPrefix(weights, Double::sum);
        return weights;
    }

    private static Event offer(String id, long customer, Instant time) {
        return new Event(
                "offers", id, time, "{\"offer_id\":\"" + id + "\",\"customer_id\":" + customer + Order.ending(time));
    }
}
