name: "${OUT_TOPIC}"
sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: skewed-orders}}
  offers:
    columns: {offer_id: string, customer_id: long, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: offers}}
query: |
  SELECT o.order_id, o.customer_id, o.amount, o.ts, f.offer_id
  FROM orders o
  JOIN offers f ON f.customer_id = o.customer_id AND f.ts BETWEEN o.ts - INTERVAL '10' SECOND AND o.ts
to: {kafka: {bootstrap: "${KAFKA}", topic: "${OUT_TOPIC}"}}
