package dev.tenon.blackbox.live;

import dev.tenon.testkit.PostgresServer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The shop's query as a batch, run by PostgreSQL over all that was sent and a copy of each state of the table. */
final class Batch {
    private final PostgresServer postgres;
    private final String database;
    private final List<String> inserts = new ArrayList<>();

    Batch(PostgresServer postgres, String database) {
        this.postgres = postgres;
        this.database = database;
        postgres.sql(
                database,
                "CREATE TABLE orders (order_id text, customer_id bigint, amount numeric, ts timestamptz)",
                "CREATE TABLE payments (payment_id text, order_id text, ts timestamptz)",
                "CREATE TABLE copies AS SELECT '-infinity'::timestamptz AS since, * FROM customers");
    }

    void add(Shop.Order order) {
        insert("orders", order.json());
    }

    void add(Shop.Payment payment) {
        insert("payments", payment.json());
    }

    void copyCustomers(Instant since) {
        postgres.sql(database, "INSERT INTO copies SELECT '%s', * FROM customers".formatted(since));
    }

    /** Each as {@code "o1 42.50 p1 gold"}. */
    List<String> results() {
        postgres.sql(database, String.join(";", inserts));
        inserts.clear();
        return postgres.sql(database, """
                SELECT o.order_id, o.amount, p.payment_id, c.tier
                FROM orders o
                LEFT JOIN payments p
                  ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
                LEFT JOIN copies c
                  ON c.id = o.customer_id AND c.since = (SELECT max(since) FROM copies WHERE since <= o.ts)
                """).replace('|', ' ').lines().toList();
    }

    private void insert(String table, String json) {
        inserts.add("INSERT INTO %s SELECT * FROM json_populate_record(NULL::%1$s, '%s')".formatted(table, json));
    }
}
