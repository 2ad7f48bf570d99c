package dev.tenon.core.value;

import dev.tenon.core.operator.Digests;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Makes, orders and digests values of any {@link Type}. */
public final class Values {
    /** What {@link #size} counts for each element, field or entry, beside its text. */
    public static final int ELEMENT_BYTES = 16;

    private static final BigDecimal LEAST_LONG = BigDecimal.valueOf(Long.MIN_VALUE);
    private static final BigDecimal GREATEST_LONG = BigDecimal.valueOf(Long.MAX_VALUE);

    private Values() {}

    /** Returns an array or a struct that has a copy of these values, which may be NULL. */
    public static List<@Nullable Object> list(Collection<? extends @Nullable Object> values) {
        return Collections.unmodifiableList(new ArrayList<@Nullable Object>(values));
    }

    /** Returns a map that has a copy of these entries, whose values may be NULL. */
    public static SortedMap<String, @Nullable Object> map(Map<String, ? extends @Nullable Object> entries) {
        SortedMap<String, @Nullable Object> sorted = new TreeMap<>(Values::compareText);
        sorted.putAll(entries);
        return Collections.unmodifiableSortedMap(sorted);
    }

    /** Returns the value of an array or a struct as the list that it is. */
    @SuppressWarnings("unchecked")
    public static List<@Nullable Object> asList(Object value) {
        return (List<@Nullable Object>) value;
    }

    /** Returns the value of a map as the map that it is. */
    @SuppressWarnings("unchecked")
    public static SortedMap<String, @Nullable Object> asMap(Object value) {
        return (SortedMap<String, @Nullable Object>) value;
    }

    /** Estimates the bytes of a value beyond a fixed size: those of its text and of its elements. */
    public static long size(@Nullable Object value) {
        if (value instanceof String text) {
            return text.length();
        } else if (value == null || value instanceof Number) {
            return 0;
        }
        long size = 0;
        if (value instanceof List<?> parts) {
            for (Object part : parts) {
                size += ELEMENT_BYTES + size(part);
            }
        } else if (value instanceof Map<?, ?> entries) {
            for (Map.Entry<?, ?> entry : entries.entrySet()) {
                size += ELEMENT_BYTES + size(entry.getKey()) + size(entry.getValue());
            }
        }
        return size;
    }

    /**
     * Orders two values of one type. NULL is first, text goes by code point, and lists and maps go by their first
     * difference, with a prefix first. A long can be compared with a decimal, since {@link #canonical} mixes them.
     */
    public static int compare(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return Boolean.compare(a != null, b != null);
        } else if (a instanceof Long first && b instanceof Long second) {
            return Long.compare(first, second);
        } else if (a instanceof String text) {
            return compareText(text, (String) b);
        } else if (a instanceof Double number) {
            // Adding zero makes -0.0 equal 0.0.
            return Double.compare(number + 0.0, (Double) b + 0.0);
        } else if (a instanceof Boolean truth) {
            return Boolean.compare(truth, (Boolean) b);
        } else if (a instanceof List) {
            return compareInTurn(asList(a).iterator(), asList(b).iterator());
        } else if (a instanceof Map) {
            return compareInTurn(keysAndValues(a).iterator(), keysAndValues(b).iterator());
        }
        return decimal(a).compareTo(decimal(b));
    }

    /** The order of UTF-8 bytes. {@link String#compareTo} would put an emoji before U+FFFD. */
    public static int compareText(String left, String right) {
        int shared = Math.min(left.length(), right.length());
        for (int i = 0; i < shared; i++) {
            char a = left.charAt(i);
            char b = right.charAt(i);
            if (a != b) {
                boolean surrogate = Character.isSurrogate(a);
                return surrogate == Character.isSurrogate(b) ? a - b : (surrogate ? 1 : -1);
            }
        }
        return left.length() - right.length();
    }

    /**
     * Returns the one form that all equal values share, so that {@code equals} agrees with {@link #compare}. A whole
     * decimal becomes a long, so the result is for keys and not for rows.
     */
    public static @Nullable Object canonical(@Nullable Object value) {
        if (value == null || value instanceof String || value instanceof Long) {
            return value;
        } else if (value instanceof BigDecimal decimal) {
            BigDecimal stripped = decimal.stripTrailingZeros();
            if (stripped.scale() <= 0
                    && stripped.compareTo(LEAST_LONG) >= 0
                    && stripped.compareTo(GREATEST_LONG) <= 0) {
                return stripped.longValue();
            }
            return stripped;
        } else if (value instanceof Double number) {
            return number == 0.0 ? (Object) 0.0 : value;
        } else if (value instanceof List) {
            List<@Nullable Object> elements = new ArrayList<>(asList(value));
            elements.replaceAll(Values::canonical);
            return Collections.unmodifiableList(elements);
        } else if (value instanceof Map) {
            SortedMap<String, @Nullable Object> entries = new TreeMap<>(asMap(value));
            entries.replaceAll((key, each) -> canonical(each));
            return Collections.unmodifiableSortedMap(entries);
        }
        return value;
    }

    /** Returns a hash that equal values share. Digests are stored and sent, so the algorithm must never change. */
    public static long digest(@Nullable Object value) {
        if (value instanceof String text) {
            return Digests.of(text);
        } else if (value instanceof Long number) {
            return number;
        } else if (value == null) {
            return Long.MIN_VALUE;
        } else if (value instanceof Double number) {
            return Double.doubleToLongBits(number + 0.0);
        } else if (value instanceof List || value instanceof Map) {
            List<@Nullable Object> parts = value instanceof List ? asList(value) : keysAndValues(value);
            long combined = parts.size();
            for (Object part : parts) {
                combined = Digests.combine(combined, digest(part));
            }
            return combined;
        }
        Object canonical = canonical(value);
        return canonical instanceof Long whole ? whole : Digests.of(String.valueOf(canonical));
    }

    private static int compareInTurn(Iterator<@Nullable Object> a, Iterator<@Nullable Object> b) {
        while (a.hasNext() && b.hasNext()) {
            int order = compare(a.next(), b.next());
            if (order != 0) {
                return order;
            }
        }
        return Boolean.compare(a.hasNext(), b.hasNext());
    }

    private static List<@Nullable Object> keysAndValues(Object map) {
        List<@Nullable Object> parts = new ArrayList<>();
        asMap(map).forEach((key, value) -> {
            parts.add(key);
            parts.add(value);
        });
        return parts;
    }

    private static BigDecimal decimal(Object number) {
        return number instanceof Long whole ? BigDecimal.valueOf(whole) : (BigDecimal) number;
    }
}
