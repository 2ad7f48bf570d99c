package dev.tenon.bench;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;

/** What is run, and the rows that it must give. */
enum Query {
    ORDERS,
    PAYMENTS,
    JOIN;

    private static final ObjectReader ROWS = new ObjectMapper()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .readerFor(JsonNode.class);

    List<String> sources() {
        return switch (this) {
            case ORDERS -> List.of("orders");
            case PAYMENTS -> List.of("payments");
            case JOIN -> List.of("orders", "payments");
        };
    }

    String sql() {
        return switch (this) {
            case ORDERS -> "SELECT * FROM orders";
            case PAYMENTS -> "SELECT * FROM payments";
            case JOIN ->
                "SELECT o.order_id, o.customer_id, o.amount, o.ts, p.payment_id FROM orders o LEFT JOIN payments p"
                        + " ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '60' SECOND";
        };
    }

    /** Throws unless every row that is due is there once, with every value right, and no other row. */
    void check(Path results, Workload workload) throws IOException {
        BitSet seen = new BitSet(workload.orders());
        try (MappingIterator<JsonNode> rows = ROWS.readValues(results.toFile())) {
            while (rows.hasNextValue()) {
                JsonNode row = rows.nextValue();
                Order order = Order.withId(row.required("order_id").asText());
                if (order.number() < 0 || order.number() >= workload.orders() || !isRight(row, order)) {
                    throw new IllegalStateException(this + " gave a wrong row: " + row);
                }
                if (seen.get(order.number())) {
                    throw new IllegalStateException(this + " gave a row twice: " + row);
                }
                seen.set(order.number());
            }
        }
        int due = this == PAYMENTS ? workload.payments() : workload.orders();
        if (seen.cardinality() != due) {
            throw new IllegalStateException("%s gave %d rows, not %d".formatted(this, seen.cardinality(), due));
        }
    }

    private boolean isRight(JsonNode row, Order order) {
        return switch (this) {
            case ORDERS -> hasOrder(row, order);
            case PAYMENTS ->
                order.isPaid() && hasPaymentId(row, order) && timeOf(row).equals(order.paid());
            case JOIN -> hasOrder(row, order) && hasPaymentId(row, order);
        };
    }

    private static boolean hasOrder(JsonNode row, Order order) {
        return row.required("customer_id").longValue() == order.customer()
                && row.required("amount").decimalValue().compareTo(order.amount()) == 0
                && timeOf(row).equals(order.placed());
    }

    private static boolean hasPaymentId(JsonNode row, Order order) {
        JsonNode id = row.required("payment_id");
        return order.isPaid() ? order.paymentId().equals(id.textValue()) : id.isNull();
    }

    private static Instant timeOf(JsonNode row) {
        return Instant.parse(row.required("ts").asText());
    }
}
