package dev.tenon.blackbox.knative;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** A shop's day as events, and the example's query over it as nested loops. Times are minutes. */
final class Shop {
    private record Order(String id, int customer, int minute) {}

    private record Payment(String id, String order, int minute) {}

    /** A null tier is a delete. */
    private record Version(int customer, String tier, int minute) {}

    private static final Instant OPENING = Instant.parse("2025-03-01T00:00:00Z");
    private static final int CLOSING = 1440;

    private final List<Order> orders = new ArrayList<>();
    private final List<Payment> payments = new ArrayList<>();
    private final List<Version> versions = new ArrayList<>();

    Message order(String id, int customer, int minute) {
        orders.add(new Order(id, customer, minute));
        return orderEvent(id, customer, minute);
    }

    Message payment(String order, int minute) {
        Payment payment = new Payment("p" + payments.size(), order, minute);
        payments.add(payment);
        return Message.record("payments", payments.size(), order, """
                {"payment_id": "%s", "order_id": "%s", "ts": "%s"}""".formatted(payment.id(), order, time(minute)));
    }

    Message snapshotRow(int customer, String tier, boolean last) {
        return change(new Version(customer, tier, -1), "r", last ? "last" : "true");
    }

    Message update(int customer, String tier, int minute) {
        return change(new Version(customer, tier, minute), tier == null ? "d" : "u", "false");
    }

    /** Moves every feed past the day. The last order stays in the join, and is in no result. */
    List<Message> close() {
        return List.of(
                Message.of("shop.customer.changed", "heartbeat", """
                        {"op": "m", "source": {"ts_ms": %d}}""".formatted(
                                time(CLOSING).toEpochMilli())),
                payment("none", CLOSING),
                orderEvent("last", 1, CLOSING));
    }

    /** Each row as "order payment tier". */
    List<String> batchResult() {
        List<String> rows = new ArrayList<>();
        for (Order order : orders) {
            String tier = null;
            for (Version version : versions) {
                if (version.customer() == order.customer() && version.minute() <= order.minute()) {
                    tier = version.tier();
                }
            }
            List<String> paid = payments.stream()
                    .filter(payment -> payment.order().equals(order.id())
                            && payment.minute() >= order.minute()
                            && payment.minute() <= order.minute() + 30)
                    .map(Payment::id)
                    .toList();
            for (String payment : paid.isEmpty() ? List.of("NULL") : paid) {
                rows.add(order.id() + " " + payment + " " + (tier == null ? "NULL" : tier));
            }
        }
        return rows;
    }

    private Message change(Version version, String op, String snapshot) {
        versions.add(version);
        return Message.of("shop.customer.changed", "c" + versions.size(), """
                {"op": "%s", "%s": {"id": %d, "tier": "%s"}, "source": {"ts_ms": %d, "lsn": %d, "snapshot": "%s"}}""".formatted(
                        op,
                        op.equals("d") ? "before" : "after",
                        version.customer(),
                        version.tier(),
                        time(version.minute()).toEpochMilli(),
                        versions.size(),
                        snapshot));
    }

    private static Message orderEvent(String id, int customer, int minute) {
        return Message.of("shop.order.placed", id, """
                {"order_id": "%s", "customer_id": %d, "amount": 9.90, "ts": "%s"}""".formatted(id, customer, time(minute)));
    }

    private static Instant time(int minute) {
        return OPENING.plusSeconds(60L * minute);
    }
}
