name: http-no-join
sources:
  events:
    columns: {order_id: string, customer_id: long, amount: decimal, payment_id: string, ts: timestamp}
    time: ts
    watermark: 5s
    from: {cloudevents: {type: any}}
query: |
  SELECT order_id, payment_id, ts FROM events WHERE payment_id IS NOT NULL
to: {cloudevents: {type: settled}}
