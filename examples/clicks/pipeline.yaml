name: clicks
sources:
  impressions:
    columns: {ad_id: string, user_id: long, ts: timestamp}
    time: ts
    watermark: 1m
    from: {file: {path: impressions.csv}}
  clicks:
    columns: {ad_id: string, user_id: long, ts: timestamp}
    time: ts
    watermark: 1m
    from: {file: {path: clicks.csv}}
query: |
  SELECT i.ad_id, i.user_id, i.ts AS shown, c.ts AS clicked
  FROM impressions i
  LEFT JOIN clicks c
    ON c.ad_id = i.ad_id AND c.user_id = i.user_id
   AND TUMBLE(c.ts, INTERVAL '10' MINUTE) = TUMBLE(i.ts, INTERVAL '10' MINUTE)
