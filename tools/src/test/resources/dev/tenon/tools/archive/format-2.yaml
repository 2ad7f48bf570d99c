name: archived
sources:
  orders: {columns: {id: string, k: long, ts: timestamp}, time: ts, watermark: 0s, from: {cloudevents: {type: order}}}
tables:
  changed: {columns: {k: long, v: string}, key: [k], from: {cloudevents: {type: change}}}
  edited: {columns: {k: long, v: string}, key: [k], from: {file: edited.csv}}
query: |
  SELECT o.id, c.v AS changed, e.v AS edited
  FROM orders o
  LEFT JOIN changed FOR SYSTEM_TIME AS OF o.ts AS c ON c.k = o.k
  LEFT JOIN edited e ON e.k = o.k
archive: {file: archive.jsonl}
