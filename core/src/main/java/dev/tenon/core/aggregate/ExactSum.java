package dev.tenon.core.aggregate;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A sum of numbers that is never rounded and never overflows, so that the order of its terms does not matter. */
final class ExactSum {
    private long small;

    /** What is not a long, or did not fit in {@link #small}. */
    private @Nullable BigDecimal large;

    static BigDecimal exact(Object number) {
        if (number instanceof Long whole) {
            return BigDecimal.valueOf(whole);
        }
        return number instanceof Double real ? new BigDecimal(real) : (BigDecimal) number;
    }

    void add(Object number, long times) {
        if (number instanceof Long whole && times == 1) {
            long sum = small + whole;
            boolean overflows = ((small ^ sum) & (whole ^ sum)) < 0;
            if (!overflows) {
                small = sum;
                return;
            }
        }
        BigDecimal term = times == 1 ? exact(number) : exact(number).multiply(BigDecimal.valueOf(times));
        large = large == null ? term : large.add(term);
    }

    /** Returns the sum as a long or a decimal. */
    Object value() {
        if (large == null) {
            return small;
        }
        return small == 0 ? large : large.add(BigDecimal.valueOf(small));
    }

    BigDecimal decimal() {
        return exact(value());
    }

    void clear() {
        small = 0;
        large = null;
    }
}
