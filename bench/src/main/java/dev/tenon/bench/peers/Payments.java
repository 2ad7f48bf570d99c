package dev.tenon.bench.peers;

import static dev.tenon.bench.peers.Topic.SENTINEL;

import dev.tenon.bench.Order;
import dev.tenon.bench.peers.Topic.Event;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Orders, each with its payment if it has one. */
record Payments(int size) implements Data {
    @Override
    public List<Topic> topics() {
        return List.of(orders("orders", size, Order::customer), payments());
    }

    @Override
    public Stream<Fingerprint> results() {
        return IntStream.range(0, size).mapToObj(Order::new).map(Payments::result);
    }

    static Fingerprint result(Order order) {
        return fields(order, order.customer()).with("payment_id", order.isPaid() ? order.paymentId() : null);
    }

    /** What every workload's results have of an order. */
    static Fingerprint fields(Order order, long customer) {
        return Fingerprint.EMPTY
                .with("order_id", order.id())
                .with("customer_id", customer)
                .with("amount", order.amount())
                .with("ts", order.placed());
    }

    static Topic orders(String name, int size, ToLongFunction<Order> customer) {
        return new Topic(
                name,
                size,
                number -> Optional.of(new Order(number).orderWritten()),
                number -> {
                    Order order = new Order(number);
                    return order(order.id(), customer.applyAsLong(order), order.amount(), order.placed());
                },
                (serial, time) -> order(SENTINEL + serial, -1, BigDecimal.ONE, time));
    }

    Topic payments() {
        return new Topic(
                "payments",
                size,
                number -> Optional.of(new Order(number)).filter(Order::isPaid).map(Order::paymentWritten),
                number -> {
                    Order order = new Order(number);
                    return payment(order.paymentId(), order.id(), order.paid());
                },
                (serial, time) -> payment(SENTINEL + serial, SENTINEL + serial, time));
    }

    private static Event order(String id, long customer, BigDecimal amount, Instant time) {
        return new Event("orders", id, time, Order.json(id, customer, amount, time));
    }

    private static Event payment(String id, String orderId, Instant time) {
        return new Event("payments", orderId, time, Order.paymentJson(id, orderId, time));
    }
}
