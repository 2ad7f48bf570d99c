package dev.tenon.blackbox.chaos;

import dev.tenon.blackbox.Event;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.PostgresServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Orders and payments, sent in the background in rounds of one second of event time. A round starts once the last has
 * been taken, and its disorder is within the watermark, so no fault makes a row late.
 */
final class Traffic implements AutoCloseable {
    static final String ORDER = "order";
    static final String PAYMENT = "payment";

    /** Tenon and PostgreSQL both run it as it stands. */
    static final String QUERY =
            "SELECT o.order_id, p.payment_id FROM orders o LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' SECOND";

    private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");
    private static final int[] DELAYS_MILLIS = {-1, 0, 700, 4000, 12_000, 25_000, 30_000, 30_001};
    private static final int DISORDER_ROUNDS = 3;
    /** After so many, unpaid orders fall due. They are sent as one. */
    private static final int FIRST_ROUNDS = 40;

    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Random random = new Random(Form.SEED);
    private final Consumer<List<Event>> delivery;
    private final Map<Integer, List<Event>> planned = new HashMap<>();
    private final List<Event> offered = Collections.synchronizedList(new ArrayList<>());
    private final CompletableFuture<Void> sending;
    private volatile int round;
    private volatile boolean stopping;
    private int serial;

    /** The delivery returns once all that it is given has been taken. */
    Traffic(Consumer<List<Event>> delivery) {
        this.delivery = delivery;
        this.sending = CompletableFuture.runAsync(this::sendRounds, Threads.EXECUTOR);
    }

    /** Returns once a round that began after this call has been taken, and some more. */
    void awaitRounds() {
        int target = Math.max(round, FIRST_ROUNDS) + (Form.IS_LONG ? 20 : 3);
        Await.until("more events are taken", () -> round >= target || sending.isDone());
        if (sending.isDone()) {
            sending.join();
        }
    }

    /** Ends with rows that give no result and take the watermark past all others; gives a time that it must pass. */
    Instant finish() {
        close();
        Await.until("the last round is taken", sending::isDone);
        sending.join();
        Instant end = START.plusSeconds(round + 60L);
        delivery.accept(List.of(order("last", end.plusSeconds(10)), payment("last", "none", end.plusSeconds(10))));
        return end;
    }

    /** PostgreSQL's result over all that has been offered, each row as {@code "o1 NULL"}. */
    List<String> batchResult() {
        String sql = """
                WITH orders AS (SELECT * FROM json_to_recordset('%s') AS t(order_id text, ts timestamptz)),
                  payments AS (SELECT * FROM json_to_recordset('%s') AS t(payment_id text, order_id text, ts timestamptz))
                %s""".formatted(offered(ORDER), offered(PAYMENT), QUERY);
        return PostgresServer.shared()
                .sql("postgres", sql)
                .replace('|', ' ')
                .lines()
                .toList();
    }

    /** How many events of a type have been offered, but for the last. */
    long count(String type) {
        return List.copyOf(offered).stream()
                .filter(event -> event.type().equals(type))
                .count();
    }

    @Override
    public void close() {
        stopping = true;
    }

    private void sendRounds() {
        List<Event> due = new ArrayList<>();
        for (int next = 0; !stopping; next++) {
            List<Event> events = plan(next);
            Collections.shuffle(events, random);
            due.addAll(events);
            if (next >= FIRST_ROUNDS) {
                offered.addAll(due);
                delivery.accept(List.copyOf(due));
                due.clear();
                round = next;
                Form.pause(PAUSE);
            }
        }
    }

    /** Places a second's orders, and gives what arrives in it. */
    private List<Event> plan(int second) {
        for (int i = 0; i < Form.ORDERS_A_ROUND; i++) {
            String id = "o" + ++serial;
            long millis = second * 1000L + 1 + random.nextInt(999);
            arrive(order(id, START.plusMillis(millis)), millis);
            for (int payments = random.nextInt(3); payments > 0; payments--) {
                long paid = millis + DELAYS_MILLIS[random.nextInt(DELAYS_MILLIS.length)];
                arrive(payment("p" + ++serial, id, START.plusMillis(paid)), paid);
            }
        }
        List<Event> events = planned.remove(second);
        return events == null ? new ArrayList<>() : events;
    }

    private void arrive(Event event, long millis) {
        planned.computeIfAbsent((int) (millis / 1000) + random.nextInt(DISORDER_ROUNDS), unused -> new ArrayList<>())
                .add(event);
    }

    private String offered(String type) {
        return List.copyOf(offered).stream()
                .filter(event -> event.type().equals(type))
                .map(Event::data)
                .collect(Collectors.joining(",", "[", "]"));
    }

    private static Event order(String id, Instant time) {
        return Event.of(ORDER, "order-" + id, "{\"order_id\":\"%s\",\"ts\":\"%s\"}".formatted(id, time));
    }

    private static Event payment(String id, String order, Instant time) {
        return Event.of(
                PAYMENT,
                "payment-" + id,
                "{\"payment_id\":\"%s\",\"order_id\":\"%s\",\"ts\":\"%s\"}".formatted(id, order, time));
    }
}
