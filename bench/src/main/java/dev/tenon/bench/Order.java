package dev.tenon.bench;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * An order and its payment, each a pure function of the order's number: a thousand orders for each second, nine in ten
 * paid within a minute, each row written up to two seconds after its time.
 */
public record Order(int number) {
    static final int PAID_WITHIN_MILLIS = 60_000;
    static final int DISORDER_MILLIS = 2_000;

    public static final Instant START = Instant.parse("2024-03-01T00:00:00Z");
    private static final int FIRST_ID = 100_000_000;
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    static Order withId(String id) {
        return new Order(Integer.parseInt(id.substring("o-".length())) - FIRST_ID);
    }

    public String id() {
        return "o-" + (FIRST_ID + number);
    }

    public long customer() {
        return draw("customer", 100_000);
    }

    public BigDecimal amount() {
        return BigDecimal.valueOf(100L + draw("amount", 99_900), 2);
    }

    public Instant placed() {
        return START.plusMillis(number);
    }

    public Instant orderWritten() {
        return placed().plusMillis(draw("order disorder", DISORDER_MILLIS + 1));
    }

    public boolean isPaid() {
        return draw("paid", 10) != 0;
    }

    public String paymentId() {
        return "p-" + (FIRST_ID + number);
    }

    public Instant paid() {
        return placed().plusMillis(draw("payment delay", PAID_WITHIN_MILLIS + 1));
    }

    public Instant paymentWritten() {
        return paid().plusMillis(draw("payment disorder", DISORDER_MILLIS + 1));
    }

    public String json() {
        return json(id(), customer(), amount(), placed());
    }

    public static String json(String id, long customer, BigDecimal amount, Instant placed) {
        return "{\"order_id\":\"" + id + "\",\"customer_id\":" + customer + ",\"amount\":" + amount + ending(placed);
    }

    public String paymentJson() {
        return paymentJson(paymentId(), id(), paid());
    }

    public static String paymentJson(String id, String orderId, Instant paid) {
        return "{\"payment_id\":\"" + id + "\",\"order_id\":\"" + orderId + '"' + ending(paid);
    }

    /** The last field of every row. */
    public static String ending(Instant time) {
        return ",\"ts\":\"" + TIME.format(time) + "\"}";
    }

    /** A fixed number below the bound, for one trait of this order. */
    public int draw(String trait, int bound) {
        return new SplittableRandom(((long) number << Integer.SIZE) + trait.hashCode()).nextInt(bound);
    }
}
