package dev.tenon.bench.peers;

import static dev.tenon.bench.peers.Topic.SENTINEL;

import dev.tenon.bench.Order;
import dev.tenon.bench.peers.Topic.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A third stream: nine payments in ten get a receipt within a minute, which names the payment and not the order. */
record Receipts(int size) implements Data {
    @Override
    public List<Topic> topics() {
        Topic receipts = new Topic(
                "receipts",
                size,
                number -> Optional.of(new Order(number))
                        .filter(Receipts::hasReceipt)
                        .map(order -> issued(order).plusMillis(order.draw("receipt disorder", 2_001))),
                number -> {
                    Order order = new Order(number);
                    return receipt(receiptId(order), order.paymentId(), issued(order));
                },
                (serial, time) -> receipt(SENTINEL + serial, SENTINEL + serial, time));
        return Stream.concat(new Payments(size).topics().stream(), Stream.of(receipts))
                .toList();
    }

    @Override
    public Stream<Fingerprint> results() {
        return IntStream.range(0, size)
                .mapToObj(Order::new)
                .filter(Order::isPaid)
                .map(order -> Payments.result(order).with("receipt_id", hasReceipt(order) ? receiptId(order) : null));
    }

    private static boolean hasReceipt(Order order) {
        return order.isPaid() && order.draw("receipt", 10) != 0;
    }

    private static String receiptId(Order order) {
        return order.id().replace('o', 'r');
    }

    private static Instant issued(Order order) {
        return order.paid().plusMillis(order.draw("receipt delay", 60_001));
    }

    private static Event receipt(String id, String paymentId, Instant time) {
        String json = "{\"receipt_id\":\"" + id + "\",\"payment_id\":\"" + paymentId + '"' + Order.ending(time);
        return new Event("receipts", paymentId, time, json);
    }
}
