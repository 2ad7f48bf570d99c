package dev.tenon.bench;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.SplittableRandom;

/**
 * An order and its payment, each a pure function of the order's number: a thousand orders for each second, nine in ten
 * paid within a minute, each row written up to two seconds after its time.
 */
record Order(int number) {
    static final int PAID_WITHIN_MILLIS = 60_000;
    static final int DISORDER_MILLIS = 2_000;

    private static final Instant START = Instant.parse("2024-03-01T00:00:00Z");
    private static final int FIRST_ID = 100_000_000;

    static Order withId(String id) {
        return new Order(Integer.parseInt(id.substring("o-".length())) - FIRST_ID);
    }

    String id() {
        return "o-" + (FIRST_ID + number);
    }

    long customer() {
        return draw("customer", 100_000);
    }

    BigDecimal amount() {
        return BigDecimal.valueOf(100L + draw("amount", 99_900), 2);
    }

    Instant placed() {
        return START.plusMillis(number);
    }

    Instant orderWritten() {
        return placed().plusMillis(draw("order disorder", DISORDER_MILLIS + 1));
    }

    boolean isPaid() {
        return draw("paid", 10) != 0;
    }

    String paymentId() {
        return "p-" + (FIRST_ID + number);
    }

    Instant paid() {
        return placed().plusMillis(draw("payment delay", PAID_WITHIN_MILLIS + 1));
    }

    Instant paymentWritten() {
        return paid().plusMillis(draw("payment disorder", DISORDER_MILLIS + 1));
    }

    private int draw(String trait, int bound) {
        return new SplittableRandom(((long) number << Integer.SIZE) + trait.hashCode()).nextInt(bound);
    }
}
