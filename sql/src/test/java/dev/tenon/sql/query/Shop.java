package dev.tenon.sql.query;

import dev.tenon.core.plan.Plan;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Type;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/** The feeds that the tests of this package query. */
final class Shop {
    static final Source ORDERS = source("orders", true, true);
    static final Source PAYMENTS = source("payments", true, true);
    static final Source SHIPMENTS = source("shipments", true, true);
    static final Table CUSTOMERS = table("customers", List.of(0));
    static final Table PRICES = table("prices", List.of(1, 0));
    static final List<Feed> FEEDS = List.of(
            ORDERS,
            PAYMENTS,
            SHIPMENTS,
            source("clicks", false, false),
            source("views", true, false),
            CUSTOMERS,
            PRICES);

    private Shop() {}

    static Source source(String name, boolean time, boolean watermark) {
        Schema schema = Schema.of(List.of(
                Column.of("id", Type.STRING),
                Column.of("k", Type.LONG),
                Column.of("amount", Type.DECIMAL),
                Column.of("ts", Type.TIMESTAMP),
                Column.of("due", Type.TIMESTAMP)));
        OptionalInt position = time ? OptionalInt.of(3) : OptionalInt.empty();
        return new Source(name, schema, position, watermark ? Duration.ZERO : null, null, Duration.ofHours(1), null);
    }

    private static Table table(String name, List<Integer> key) {
        Schema schema = Schema.of(
                List.of(Column.of("k", Type.LONG), Column.of("tier", Type.STRING), Column.of("name", Type.STRING)));
        return new Table(name, schema, key, OptionalInt.empty(), Duration.ZERO, null, null);
    }

    static Plan plan(String sql) {
        return QueryPlanner.plan(sql, FEEDS, null, QueryLimits.DEFAULT);
    }

    static Plan planRetained(String sql) {
        return QueryPlanner.plan(sql, FEEDS, Duration.ofSeconds(9), QueryLimits.DEFAULT);
    }

    /** {@code right.k = left.k}, with the right time so many seconds after the left. */
    static String within(String right, String left, int low, int high) {
        return "%1$s.k = %2$s.k AND %1$s.ts BETWEEN %2$s.ts + INTERVAL %3$d SECONDS AND %2$s.ts + INTERVAL %4$d SECONDS"
                .formatted(right, left, low, high);
    }
}
