package dev.tenon.core.spec;

import dev.tenon.core.value.ByteSizes;
import java.util.Map;

/** Every limit that a user can set. Each has an environment variable, {@code TENON_MAX_} and its name. */
public enum Limit {
    EVENT_BYTES(10 << 20),
    BATCH_EVENTS(50_000),
    LINE_BYTES(16 << 20),
    GZIP_RATIO(500),
    JSON_DEPTH(500),
    DIGITS(1000),
    EXPONENT(1000),
    PIPELINE_BYTES(2 << 20),
    YAML_ALIASES(500),
    SQL_BYTES(1 << 20),
    SQL_DEPTH(200),
    STATE_BYTES(Long.MAX_VALUE, Long.MAX_VALUE),
    KEY_ROWS(1_000_000),
    RESULT_BYTES(32 << 20),
    OUTBOX_BYTES(64 << 20, Long.MAX_VALUE),
    DEAD_LETTER_BYTES(64 << 20, Long.MAX_VALUE);

    private final long usual;
    private final long highest;

    Limit(int usual) {
        this(usual, 1 << 30);
    }

    Limit(long usual, long highest) {
        this.usual = usual;
        this.highest = highest;
    }

    public String variable() {
        return "TENON_MAX_" + name();
    }

    /** Returns the default value. */
    public long usual() {
        return usual;
    }

    /** Reads the limit, or its default. A bad value throws {@link IllegalArgumentException}, worded for the user. */
    public long in(Map<String, String> environment) {
        String text = environment.getOrDefault(variable(), "").strip();
        return text.isEmpty() ? usual : parse(variable(), text);
    }

    /** Like {@link #in}, for a limit that cannot be set beyond an int. */
    public int intIn(Map<String, String> environment) {
        return Math.toIntExact(in(environment));
    }

    /** Like {@link #in}, for the text that a variable or an option gives. */
    public long parse(String setting, String text) {
        boolean isSize = name().endsWith("_BYTES");
        long value = isSize ? ByteSizes.parse(text).orElse(0) : text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
        if (value >= 1 && value <= highest) {
            return value;
        }
        String wanted = isSize
                ? "a size such as 512KB or 64MB"
                        + (highest == Long.MAX_VALUE ? "" : ", up to " + ByteSizes.format(highest))
                : "a whole number from 1 to " + highest;
        throw new IllegalArgumentException("%s is \"%s\"; set it to %s".formatted(setting, text, wanted));
    }
}
