name: campaigns
sources:
  clicks:
    columns: {user_id: long, campaign: string, ts: timestamp}
    time: ts
    watermark: 1m
    from: {file: {path: clicks.csv}}
  orders:
    columns: {order_id: string, user_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 1m
    from: {file: {path: orders.csv}}
views:
  attributed: |
    SELECT COALESCE(c.campaign, 'direct') AS campaign, o.amount, o.ts
    FROM orders o
    ASOF LEFT JOIN clicks c
      ON c.user_id = o.user_id AND o.ts >= c.ts AND c.ts >= o.ts - INTERVAL '1' DAY
query: |
  SELECT window_start, campaign, COUNT(*) AS orders, SUM(amount) AS revenue
  FROM TABLE(TUMBLE(TABLE attributed, DESCRIPTOR(ts), INTERVAL '1' HOUR))
  GROUP BY window_start, window_end, campaign
