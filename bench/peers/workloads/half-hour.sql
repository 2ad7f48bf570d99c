CREATE TABLE results (payment_id STRING) LIKE any_sink;

INSERT INTO results
SELECT o.order_id, o.customer_id, o.amount, o.ts, p.payment_id
FROM orders o
LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE;
