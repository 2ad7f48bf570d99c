package dev.tenon.engine.decode;

import java.util.Map;

/**
 * How much one record may ask of its reader. Each limit is set by an environment variable.
 *
 * @param jsonDepth levels of nesting in JSON
 * @param digits digits of a number
 * @param exponent size of a decimal's exponent, of either sign
 * @param lineBytes length of one record of a file
 * @param gzipRatio how many times its own size a gzipped file may unpack to
 */
public record Limits(int jsonDepth, int digits, int exponent, int lineBytes, int gzipRatio) {
    public static final String JSON_DEPTH = "TENON_MAX_JSON_DEPTH";
    public static final String DIGITS = "TENON_MAX_DIGITS";
    public static final String EXPONENT = "TENON_MAX_EXPONENT";
    public static final String LINE_BYTES = "TENON_MAX_LINE_BYTES";
    public static final String GZIP_RATIO = "TENON_MAX_GZIP_RATIO";

    private static final int HIGHEST = 1 << 30;

    /**
     * The limits of this process.
     *
     * @throws IllegalArgumentException with a message for the user, if a variable is not a positive number
     */
    public static Limits fromEnvironment() {
        return from(System.getenv());
    }

    /** The limits that these variables set, and the defaults for the rest. */
    public static Limits from(Map<String, String> variables) {
        return new Limits(
                read(variables, JSON_DEPTH, 500),
                read(variables, DIGITS, 1000),
                read(variables, EXPONENT, 1000),
                read(variables, LINE_BYTES, 16 << 20),
                read(variables, GZIP_RATIO, 500));
    }

    private static int read(Map<String, String> variables, String name, int fallback) {
        String text = variables.getOrDefault(name, "").strip();
        if (text.isEmpty()) {
            return fallback;
        }
        long value = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
        if (value < 1 || value > HIGHEST) {
            throw new IllegalArgumentException("%s is \"%s\"; set it to a whole number from 1 to %s (the default is %s)"
                    .formatted(name, text, HIGHEST, fallback));
        }
        return (int) value;
    }
}
