name: "${OUT_TOPIC}"
sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: orders}}
  payments:
    columns: {payment_id: string, order_id: string, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: payments}}
query: |
  SELECT o.order_id, o.customer_id, o.amount, o.ts, p.payment_id
  FROM orders o
  LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '690' SECOND
to: {kafka: {bootstrap: "${KAFKA}", topic: "${OUT_TOPIC}"}}
