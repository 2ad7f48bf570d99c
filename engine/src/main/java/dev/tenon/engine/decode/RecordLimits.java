package dev.tenon.engine.decode;

import dev.tenon.core.spec.Limit;
import java.util.Map;

/**
 * The limits on one record, each of which is set by an environment variable.
 *
 * @param jsonDepth levels of nesting in JSON
 * @param digits digits of a number
 * @param exponent size of a decimal's exponent, of either sign
 * @param lineBytes length of one record of a file
 * @param gzipRatio how many times its own size a gzipped file may unpack to
 */
public record RecordLimits(int jsonDepth, int digits, int exponent, int lineBytes, int gzipRatio) {
    public static final String JSON_DEPTH = Limit.JSON_DEPTH.variable();
    public static final String DIGITS = Limit.DIGITS.variable();
    public static final String EXPONENT = Limit.EXPONENT.variable();
    public static final String LINE_BYTES = Limit.LINE_BYTES.variable();
    public static final String GZIP_RATIO = Limit.GZIP_RATIO.variable();

    /** Reads this process's limits. A bad one throws {@link IllegalArgumentException}, worded for the user. */
    public static RecordLimits fromEnvironment() {
        return from(System.getenv());
    }

    /** The limits that these variables set, and the defaults for the rest. */
    public static RecordLimits from(Map<String, String> variables) {
        return new RecordLimits(
                Limit.JSON_DEPTH.intIn(variables),
                Limit.DIGITS.intIn(variables),
                Limit.EXPONENT.intIn(variables),
                Limit.LINE_BYTES.intIn(variables),
                Limit.GZIP_RATIO.intIn(variables));
    }
}
