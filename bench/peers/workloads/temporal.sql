CREATE TABLE results (tier STRING) LIKE any_sink;

INSERT INTO results
SELECT o.order_id, o.customer_id, o.amount, o.ts, c.tier
FROM orders /*+ OPTIONS('topic' = 'customer-orders') */ o
LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id;
