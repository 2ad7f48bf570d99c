package dev.tenon.core.aggregate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class AggregatesTest {
    private static final Slot LONGS = slot(0, Type.LONG);
    private static final Slot DOUBLES = slot(0, Type.DOUBLE);
    private static final Slot DECIMALS = slot(0, Type.DECIMAL);

    private final Failures failures = new Failures();

    @Test
    void aSumOfDoublesIsExact() {
        assertThat(result(call("SUM", DOUBLES), 1e300, 1.0, -1e300, 0.5)).isEqualTo(1.5);
        Accumulator sum = call("SUM", DOUBLES).accumulator();
        sum.add(Arrays.asList(0.1), 1);
        sum.add(Arrays.asList(1e20), 1);
        sum.add(Arrays.asList(1e20), -1);
        assertThat(sum.result(failures)).isEqualTo(0.1);
    }

    @Test
    void aSumOfLongsFailsOnlyIfTheWholeSumIsOutOfRange() {
        assertThat(result(call("SUM", LONGS), Long.MAX_VALUE, 5L, -7L)).isEqualTo(Long.MAX_VALUE - 2);
        assertThat(failures.count()).isZero();
        assertThat(result(call("SUM", LONGS), Long.MAX_VALUE, 5L)).isNull();
        assertThat(failures.count()).isPositive();
        assertThat(result(call("AVG", LONGS), Long.MAX_VALUE, Long.MAX_VALUE)).isEqualTo(0x1p63);
    }

    @Test
    void nullsAreSkippedAsInSpark() {
        assertThat(result(call("COUNT", LONGS), null, 1L)).isEqualTo(1L);
        assertThat(result(call("SUM", LONGS), null, null)).isNull();
        assertThat(result(call("ARRAY_AGG", LONGS), null, null)).isEqualTo(List.of());
        assertThat(result(call("LISTAGG", LONGS), 2L, null, 1L, 2L)).isEqualTo("1,2,2");
        assertThat(result(call("EVERY", slot(0, Type.BOOLEAN)), true, null)).isEqualTo(true);
        assertThat(result(call("COUNT_IF", slot(0, Type.BOOLEAN)), true, null, false))
                .isEqualTo(1L);
    }

    @Test
    void meansAndSpreadsHaveSparksTypes() {
        assertThat(result(call("AVG", LONGS), 1L, 2L)).isEqualTo(1.5);
        assertThat(result(call("AVG", DECIMALS), new BigDecimal("1.10"), new BigDecimal("2")))
                .isEqualTo(new BigDecimal("1.55"));
        assertThat(result(call("VARIANCE", DOUBLES), 1e9 + 1, 1e9 + 2, 1e9 + 3)).isEqualTo(1.0);
        assertThat(result(call("STDDEV_POP", LONGS), 1L, 5L)).isEqualTo(2.0);
        assertThat(result(call("STDDEV", LONGS), 1L, null)).isNull();
    }

    @Test
    void tiesAreBrokenByTheValues() {
        assertThat(result(call("MAX", DECIMALS), new BigDecimal("1.0"), new BigDecimal("1.00")))
                .isEqualTo(new BigDecimal("1.00"));
        assertThat(result(call("MIN_BY", LONGS, Constant.of(7)), 3L, 2L, 4L)).isEqualTo(2L);
        assertThat(result(call("MAX_BY", LONGS, Constant.of(7)), 3L, 2L, 4L)).isEqualTo(4L);
    }

    @Test
    void theFirstValueNeedsAnOrder() {
        assertThatThrownBy(() -> call("FIRST_VALUE", LONGS)).hasMessageContaining("order in which rows arrive");
        List<SortKey> order = List.of(SortKey.of(LONGS, true));
        assertThat(result(Aggregates.call("LAST", List.of(LONGS), false, null, order, false), 1L, null))
                .isNull();
        assertThat(result(Aggregates.call("LAST", List.of(LONGS), false, null, order, true), 1L, 2L, null))
                .isEqualTo(1L);
    }

    @Test
    void aStoredSortKeyRisesInTheOrderOfItsOrderBy() {
        List<@Nullable Object> texts = Arrays.asList("", "a", "ab", "b", null);
        for (boolean descending : new boolean[] {false, true}) {
            SortKey key = SortKey.of(slot(0, Type.STRING), descending);
            for (Object one : texts) {
                for (Object other : texts) {
                    List<@Nullable Object> first = new ArrayList<>();
                    List<@Nullable Object> second = new ArrayList<>();
                    key.encode(one, first);
                    key.encode(other, second);
                    assertThat(Integer.signum(Values.compare(first, second)))
                            .isEqualTo(Integer.signum(key.compare(one, other)));
                }
            }
        }
    }

    /** Checks that adding the values in turn and merging them in reverse agree, and returns the result. */
    private @Nullable Object result(AggregateCall call, @Nullable Object... values) {
        Accumulator added = call.accumulator();
        Accumulator merged = call.accumulator();
        for (int i = 0; i < values.length; i++) {
            add(call, added, values[i]);
            Accumulator one = call.accumulator();
            add(call, one, values[values.length - 1 - i]);
            merged.merge(one.state());
        }
        assertThat(merged.result(failures)).isEqualTo(added.result(failures));
        return added.result(failures);
    }

    private void add(AggregateCall call, Accumulator accumulator, @Nullable Object value) {
        List<@Nullable Object> input = call.input(new Object[] {value}, failures);
        if (input != null) {
            accumulator.add(input, 1);
        }
    }

    private static AggregateCall call(String name, Expr... arguments) {
        return Aggregates.call(name, List.of(arguments), false, null, List.of(), false);
    }

    private static Slot slot(int index, Type type) {
        return new Slot(index, type, -1, "x", "x");
    }
}
