name: medallion
sources:
  orders:
    columns: {order_id: string, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5m
    from: {delta: {path: "${LAKE:lake}/bronze/orders"}}
  payments:
    columns: {order_id: string, method: string, ts: timestamp}
    time: ts
    watermark: 5m
    from: {delta: {path: "${LAKE:lake}/bronze/payments"}}
  shipments:
    columns: {order_id: string, carrier: string, ts: timestamp}
    time: ts
    watermark: 5m
    from: {delta: {path: "${LAKE:lake}/bronze/shipments"}}
query: |
  SELECT o.order_id, o.amount, p.method, s.carrier
  FROM orders o
  LEFT JOIN payments p
    ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' MINUTE
  LEFT JOIN shipments s
    ON s.order_id = o.order_id AND s.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
to: {delta: {path: "${LAKE:lake}/silver/orders"}}
