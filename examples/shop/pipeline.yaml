# Each order with its payment, if one came within 30 minutes, and its customer's tier at the time of the order.
name: shop

sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5s # how far out of order rows may be
    from: {file: {path: orders.csv}}
  payments:
    columns: {payment_id: string, order_id: string, ts: timestamp}
    time: ts
    watermark: 5s
    from: {file: {path: payments.jsonl}}

tables:
  customers:
    columns: {id: long, tier: string}
    key: [id]
    from: {file: {path: customers.jsonl}} # Debezium's change events

query: |
  SELECT o.order_id, o.customer_id, o.amount, p.payment_id, c.tier
  FROM orders o
  LEFT JOIN payments p
    ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
  LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id
