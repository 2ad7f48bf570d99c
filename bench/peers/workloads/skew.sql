CREATE TABLE results (offer_id STRING) LIKE any_sink;

INSERT INTO results
SELECT o.order_id, o.customer_id, o.amount, o.ts, f.offer_id
FROM orders /*+ OPTIONS('topic' = 'skewed-orders') */ o
JOIN offers f ON f.customer_id = o.customer_id AND f.ts BETWEEN o.ts - INTERVAL '10' SECOND AND o.ts;
