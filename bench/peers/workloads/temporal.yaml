name: "${OUT_TOPIC}"
sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: customer-orders}}
tables:
  customers:
    columns: {id: long, tier: string, ts: timestamp}
    key: [id]
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: customers}}
query: |
  SELECT o.order_id, o.customer_id, o.amount, o.ts, c.tier
  FROM orders o
  LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id
to: {kafka: {bootstrap: "${KAFKA}", topic: "${OUT_TOPIC}"}}
