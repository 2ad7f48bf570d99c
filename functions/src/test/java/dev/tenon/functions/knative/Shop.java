package dev.tenon.functions.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The shop example's events, and its query over them as nested loops. */
public final class Shop {
    public static final Path PIPELINE = Project.root().resolve("examples/shop/events.yaml");
    public static final String JOIN = "shop-join";
    public static final String SETTLED = "shop.order.settled";
    public static final Duration BOUND = Duration.ofMinutes(30);

    private record Order(String id, int customer, Instant time) {}

    private record Payment(String id, String order, Instant time) {}

    private record Version(String id, int customer, String tier, Instant time) {}

    private final List<Order> orders = new ArrayList<>();
    private final List<Payment> payments = new ArrayList<>();
    private final List<Version> versions = new ArrayList<>();

    /** A copy of the pipeline file, with one text replaced. */
    public static Path edited(Path folder, String text, String replacement) throws IOException {
        String example = Files.readString(PIPELINE);
        assertThat(example).contains(text);
        return Files.writeString(folder.resolve("shop.yaml"), example.replace(text, replacement));
    }

    /** A result as "order payment tier". */
    public static String row(Event result) {
        JsonNode row = result.json();
        return Stream.of("order_id", "payment_id", "tier")
                .map(column -> row.path(column).asText("NULL"))
                .collect(Collectors.joining(" "));
    }

    public Event order(String id, int customer, Instant time) {
        orders.add(new Order(id, customer, millis(time)));
        return Event.of("shop.order.placed", id, """
                {"order_id": "%s", "customer_id": %d, "amount": 9.90, "ts": "%s"}""".formatted(id, customer, millis(time)));
    }

    public Event payment(String order, Instant time) {
        String id = "p" + payments.size();
        payments.add(new Payment(id, order, millis(time)));
        return Event.of("shop.payment.received", id, """
                {"payment_id": "%s", "order_id": "%s", "ts": "%s"}""".formatted(id, order, millis(time)));
    }

    public Event snapshotRow(int customer, String tier, boolean isLast, Instant time) {
        return change(customer, tier, Instant.MIN, "r", isLast ? "last" : "true", time);
    }

    public Event update(int customer, String tier, Instant time) {
        return change(customer, tier, millis(time), "u", "false", time);
    }

    /** The rows of the batch query, over all events but those with these ids. */
    public List<String> batchResult(Set<String> leftOut) {
        List<String> rows = new ArrayList<>();
        for (Order order : orders) {
            if (leftOut.contains(order.id())) {
                continue;
            }
            String tier = "NULL";
            for (Version version : versions) {
                if (!leftOut.contains(version.id())
                        && version.customer() == order.customer()
                        && !version.time().isAfter(order.time())) {
                    tier = version.tier();
                }
            }
            List<String> paid = payments.stream()
                    .filter(payment -> !leftOut.contains(payment.id())
                            && payment.order().equals(order.id())
                            && !payment.time().isBefore(order.time())
                            && !payment.time().isAfter(order.time().plus(BOUND)))
                    .map(Payment::id)
                    .toList();
            for (String payment : paid.isEmpty() ? List.of("NULL") : paid) {
                rows.add(order.id() + " " + payment + " " + tier);
            }
        }
        return rows;
    }

    /** One key for the whole table keeps its changes in order. */
    private Event change(int customer, String tier, Instant validFrom, String op, String snapshot, Instant time) {
        String id = "c" + versions.size();
        versions.add(new Version(id, customer, tier, validFrom));
        return Event.of("shop.customer.changed", id, """
                {"op": "%s", "after": {"id": %d, "tier": "%s"}, "source": {"ts_ms": %d, "lsn": %d, "snapshot": "%s"}}""".formatted(
                                op, customer, tier, time.toEpochMilli(), versions.size(), snapshot))
                .with("partitionkey", "customers");
    }

    private static Instant millis(Instant time) {
        return time.truncatedTo(ChronoUnit.MILLIS);
    }
}
