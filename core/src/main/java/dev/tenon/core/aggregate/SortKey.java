package dev.tenon.core.aggregate;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One expression of an ORDER BY. */
public record SortKey(Expr expr, boolean descending, boolean nullsFirst) {
    /** Creates a key with Spark's default, in which NULL is the least value. */
    public static SortKey of(Expr expr, boolean descending) {
        return new SortKey(expr, descending, !descending);
    }

    public SortKey map(UnaryOperator<Expr> change) {
        return new SortKey(change.apply(expr), descending, nullsFirst);
    }

    /** Compares two values of the expression. */
    public int compare(@Nullable Object one, @Nullable Object other) {
        if (one == null || other == null) {
            int nullsLast = Boolean.compare(one == null, other == null);
            return nullsFirst ? -nullsLast : nullsLast;
        }
        return descending ? Values.compare(other, one) : Values.compare(one, other);
    }

    /** Appends two values to a stored sort key, which then rises in this key's order. */
    public void encode(@Nullable Object value, List<@Nullable Object> sortKey) {
        sortKey.add((value == null) != nullsFirst);
        sortKey.add(descending && value != null ? reversed(value) : value);
    }

    public String text(Function<Expr, String> spell) {
        return spell.apply(expr)
                + (descending ? " DESC" : "")
                + (nullsFirst != descending ? "" : nullsFirst ? " NULLS FIRST" : " NULLS LAST");
    }

    /** Maps values to others whose order is the opposite. */
    private static Object reversed(Object value) {
        if (value instanceof Long number) {
            return ~number;
        } else if (value instanceof Double number) {
            return 0.0 - number;
        } else if (value instanceof BigDecimal number) {
            return number.negate();
        } else if (value instanceof Boolean truth) {
            return !truth;
        } else if (value instanceof String text) {
            return reversedList(text.codePoints().mapToObj(Long::valueOf).toList());
        } else if (value instanceof Map<?, ?> map) {
            return reversedList(map.entrySet().stream()
                    .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
                    .toList());
        }
        return reversedList((List<?>) value);
    }

    /** Each element has a marker before it. That of the end is the greatest, so a prefix comes last. */
    private static List<Object> reversedList(List<?> elements) {
        List<Object> reversed = new ArrayList<>();
        for (Object element : elements) {
            reversed.add(element == null ? 1L : 0L);
            if (element != null) {
                reversed.add(reversed(element));
            }
        }
        reversed.add(2L);
        return reversed;
    }
}
