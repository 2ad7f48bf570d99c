package dev.tenon.blackbox.live;

import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.SECONDS;

import dev.tenon.testkit.Await;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/**
 * A shop's traffic, in step with the wall clock, since that is what times a database's changes. Orders of half an hour
 * ago, some never paid, fall due while it runs; the orders of the run itself are all paid.
 */
final class Shop {
    record Order(String id, long customer, BigDecimal amount, Instant time) {
        String json() {
            return "{\"order_id\":\"%s\",\"customer_id\":%s,\"amount\":%s,\"ts\":\"%s\"}"
                    .formatted(id, customer, amount, time);
        }
    }

    record Payment(String id, String order, Instant time) {
        String json() {
            return "{\"payment_id\":\"%s\",\"order_id\":\"%s\",\"ts\":\"%s\"}".formatted(id, order, time);
        }
    }

    /** Where the traffic goes. */
    interface Outlet {
        void place(Order order);

        void pay(Payment payment);

        /** Gives a time after the commit. */
        Instant changeCustomers(List<String> statements);
    }

    static final int CUSTOMERS = 12;
    private static final Duration BOUND = Duration.ofMinutes(30);
    private static final Duration WATERMARK = Duration.ofSeconds(5);
    private static final int DISORDER_MILLIS = 4000;
    private static final int OLD_ORDERS = 120;
    private static final int OLD_SPAN_MILLIS = 30_000;
    private static final int ORDERS_A_STEP = 30;

    private final Random random;
    private final Outlet outlet;
    private final List<Order> heldBack = new ArrayList<>();
    private final List<Payment> unsent = new ArrayList<>();
    private final Instant opened = now();
    private Instant nextStep = opened;
    private int serial;

    Shop(long seed, Outlet outlet) {
        this.random = new Random(seed);
        this.outlet = outlet;
    }

    /** Places the old orders, and pays some, on either side of each end of the bound. */
    void open() {
        List<Duration> delays =
                List.of(Duration.ofMillis(-1), Duration.ZERO, Duration.ofMinutes(7), BOUND, BOUND.plusMillis(1));
        for (int i = 0; i < OLD_ORDERS; i++) {
            Order order = order(opened.minus(BOUND).plusMillis(random.nextInt(OLD_SPAN_MILLIS)));
            heldBack.add(order);
            for (int payments = random.nextInt(3); payments > 0; payments--) {
                payLater(order, delays.get(random.nextInt(delays.size())));
            }
        }
        placeHeldBack();
        payUntil(opened);
    }

    /**
     * Changes some customers, and takes a second's orders. Half of them arrive only after the next change. MySQL's log
     * has whole seconds, so a change begins on one, and no order is timed between that second and the commit.
     */
    void step() {
        Await.until("the next second begins", () -> now().isAfter(nextStep));
        Instant from = outlet.changeCustomers(changes()).plusMillis(1);
        placeHeldBack();
        nextStep = from.plusMillis(100).truncatedTo(SECONDS).plusSeconds(1);
        for (int i = 0; i < ORDERS_A_STEP; i++) {
            Order order = order(from.plusMillis(random.nextLong(from.until(nextStep, MILLIS))));
            payLater(order, Duration.ofMillis(random.nextInt(2000)));
            if (random.nextBoolean()) {
                heldBack.add(order);
            } else {
                outlet.place(order);
            }
        }
        payUntil(from);
    }

    /** Sends the rest, and gives a time that the watermark must pass for every result to be out. */
    Instant close() {
        placeHeldBack();
        payUntil(Instant.MAX);
        return Collections.max(List.of(nextStep, opened.plusMillis(OLD_SPAN_MILLIS)));
    }

    /** A time for rows that bring a source's watermark past {@code end}. */
    static Instant beyond(Instant end) {
        return end.plus(WATERMARK).plusSeconds(1);
    }

    static Instant now() {
        return Instant.now().truncatedTo(MILLIS);
    }

    /** An update, an update to NULL, a delete, a key change and an insert, in words that both databases take. */
    private List<String> changes() {
        int gone = customer();
        int moved = customer();
        return List.of(
                "UPDATE customers SET tier = 'tier %s' WHERE id %% 2 = %s".formatted(++serial, random.nextInt(2)),
                "UPDATE customers SET tier = NULL WHERE id = " + customer(),
                "DELETE FROM customers WHERE id = " + gone,
                "UPDATE customers SET id = %s WHERE id = %s".formatted(gone, moved),
                "INSERT INTO customers VALUES (%s, 'Café %s', 'new %2$s')"
                        .formatted(random.nextBoolean() ? moved : 1000 + serial, serial));
    }

    private int customer() {
        return 1 + random.nextInt(CUSTOMERS);
    }

    private Order order(Instant time) {
        return new Order("o" + ++serial, customer(), BigDecimal.valueOf(random.nextInt(100, 100_000), 2), time);
    }

    private void payLater(Order order, Duration delay) {
        unsent.add(new Payment("p" + ++serial, order.id(), order.time().plus(delay)));
    }

    private void placeHeldBack() {
        disordered(heldBack, Order::time).forEach(outlet::place);
        heldBack.clear();
    }

    private void payUntil(Instant time) {
        List<Payment> due =
                unsent.stream().filter(payment -> payment.time().isBefore(time)).toList();
        unsent.removeAll(due);
        disordered(due, Payment::time).forEach(outlet::pay);
    }

    /** Out of order, but by less than the watermark allows. */
    private <T> List<T> disordered(List<T> rows, Function<T, Instant> timeOf) {
        Map<T, Instant> arrivals = new HashMap<>();
        rows.forEach(row -> arrivals.put(row, timeOf.apply(row).plusMillis(random.nextInt(DISORDER_MILLIS))));
        return rows.stream().sorted(Comparator.comparing(arrivals::get)).toList();
    }
}
