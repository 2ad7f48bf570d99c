# The shop, live: orders and payments from Kafka, customers from PostgreSQL, results to Kafka. `make up` runs it.
name: shop

sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 1s
    from: {kafka: {bootstrap: "${KAFKA:localhost:9092}", topic: orders}}
  payments:
    columns: {payment_id: string, order_id: string, ts: timestamp}
    time: ts
    watermark: 1s
    from: {kafka: {bootstrap: "${KAFKA:localhost:9092}", topic: payments}}

tables:
  customers: # its columns and key are read from the database
    from: {postgres: {url: "${SHOP_DB}", table: public.customers}}

query: |
  SELECT o.order_id, o.amount, p.payment_id, c.name, c.tier
  FROM orders o
  LEFT JOIN payments p
    ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '5' SECOND
  LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id

to: {kafka: {bootstrap: "${KAFKA:localhost:9092}", topic: results, key: order_id}}
