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
  receipts:
    columns: {receipt_id: string, payment_id: string, ts: timestamp}
    time: ts
    watermark: 5s
    from: {kafka: {bootstrap: "${KAFKA}", topic: receipts}}
query: |
  SELECT o.order_id, o.customer_id, o.amount, o.ts, p.payment_id, r.receipt_id
  FROM orders o
  JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '60' SECOND
  LEFT JOIN receipts r ON r.payment_id = p.payment_id AND r.ts BETWEEN p.ts AND p.ts + INTERVAL '60' SECOND
to: {kafka: {bootstrap: "${KAFKA}", topic: "${OUT_TOPIC}"}}
