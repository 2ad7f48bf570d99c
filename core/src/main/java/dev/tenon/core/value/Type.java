package dev.tenon.core.value;

import java.util.Locale;

/** What a value is. In a row, NULL is {@code null} and each type has the one Java class named here. */
public enum Type {
    /** A {@link String}. */
    STRING,
    /** A {@link Long}. */
    LONG,
    /** A {@link Double}. */
    DOUBLE,
    /** A {@link java.math.BigDecimal}. */
    DECIMAL,
    /** A {@link Boolean}. */
    BOOLEAN,
    /** A {@link Long}: microseconds since the epoch. */
    TIMESTAMP,
    /** A {@link Long}: days since the epoch. */
    DATE,
    /** A {@link String} that holds one valid, compact JSON value. */
    JSON;

    /** The name that a pipeline file uses. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
