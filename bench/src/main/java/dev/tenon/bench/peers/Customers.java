package dev.tenon.bench.peers;

import dev.tenon.bench.Order;
import dev.tenon.bench.peers.Topic.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Orders and their customer's tier, from Debezium's events: a snapshot with a row for every three orders, of which three
 * in ten change while the orders come.
 *
 * @param asOfOrder false for a lookup, which has read all changes that were in the topic at its start
 */
record Customers(int size, boolean asOfOrder) implements Data {
    private static final Instant SNAPSHOT = Order.START.minusSeconds(1);
    private static final List<String> TIERS = List.of("basic", "silver", "gold");

    @Override
    public List<Topic> topics() {
        return List.of(
                Payments.orders("customer-orders", size, this::buyer),
                new Topic(
                        "customers",
                        2 * customers(),
                        number -> number < customers() ? Optional.of(SNAPSHOT) : changed(number - customers()),
                        number -> number < customers() ? read(number) : update(number - customers()),
                        (serial, time) -> event(-2, time, "c", "null", row(-2, "none", time))));
    }

    @Override
    public Stream<Fingerprint> results() {
        return IntStream.range(0, size).mapToObj(Order::new).map(order -> {
            int buyer = buyer(order);
            boolean hasChanged = changed(buyer)
                    .filter(time -> !asOfOrder || !time.isAfter(order.placed()))
                    .isPresent();
            return Payments.fields(order, buyer).with("tier", tier(buyer, hasChanged));
        });
    }

    private int customers() {
        return Math.max(1, size / 3);
    }

    private int buyer(Order order) {
        return order.draw("buyer", customers());
    }

    private Optional<Instant> changed(int customer) {
        return Optional.of(new Order(customer))
                .filter(draws -> draws.draw("changes", 10) < 3)
                .map(draws -> Order.START.plusMillis(draws.draw("time of change", size)));
    }

    private static String tier(int customer, boolean hasChanged) {
        return TIERS.get((customer + (hasChanged ? 1 : 0)) % TIERS.size());
    }

    private static Event read(int customer) {
        return event(customer, SNAPSHOT, "r", "null", firstRow(customer));
    }

    private Event update(int customer) {
        Instant time = changed(customer).orElseThrow();
        return event(customer, time, "u", firstRow(customer), row(customer, tier(customer, true), time));
    }

    private static String firstRow(int customer) {
        return row(customer, tier(customer, false), SNAPSHOT);
    }

    private static String row(int customer, String tier, Instant time) {
        return "{\"id\":" + customer + ",\"tier\":\"" + tier + '"' + Order.ending(time);
    }

    private static Event event(int customer, Instant time, String op, String before, String after) {
        String json = "{\"before\":" + before + ",\"after\":" + after + ",\"source\":{\"ts_ms\":" + time.toEpochMilli()
                + ",\"lsn\":" + time.toEpochMilli() + "},\"op\":\"" + op + "\"}";
        return new Event("customers", "{\"id\":" + customer + "}", time, json);
    }
}
