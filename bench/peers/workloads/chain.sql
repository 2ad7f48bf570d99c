CREATE TABLE results (payment_id STRING, receipt_id STRING) LIKE any_sink;

INSERT INTO results
SELECT o.order_id, o.customer_id, o.amount, o.ts, p.payment_id, r.receipt_id
FROM orders o
JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '60' SECOND
LEFT JOIN receipts r ON r.payment_id = p.payment_id AND r.ts BETWEEN p.ts AND p.ts + INTERVAL '60' SECOND;
