package dev.tenon.core.expr;

import java.math.BigDecimal;

/** The limits within which numbers stay. A value beyond them is a failure. */
final class Numbers {
    /** Keeps one odd value, such as 1e999999999, from costing gigabytes. */
    static final int MAX_DIGITS = 1000;

    private Numbers() {}

    static BigDecimal bounded(BigDecimal value) {
        if (value.scale() > MAX_DIGITS || value.scale() < -MAX_DIGITS || value.precision() > MAX_DIGITS) {
            throw new EvaluationFailure();
        }
        return value;
    }

    static BigDecimal parse(String text) {
        if (text.length() > 2 * MAX_DIGITS) {
            throw new EvaluationFailure();
        }
        return bounded(new BigDecimal(text.strip()));
    }

    /** JSON, in which results are written, has no NaN and no infinity. */
    static double finite(double value) {
        if (!Double.isFinite(value)) {
            throw new EvaluationFailure();
        }
        return value;
    }

    /** As in Spark, 2^63 gives the greatest long, whose nearest double it is. */
    static long truncate(double value) {
        if (!(value >= -0x1p63 && value <= 0x1p63)) {
            throw new EvaluationFailure();
        }
        return (long) value;
    }
}
