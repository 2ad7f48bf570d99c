# The shop's pipeline for a Knative broker: CloudEvents in, CloudEvents out.
name: shop

sources:
  orders:
    columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
    time: ts
    watermark: 5s
    idle: 3s # when the shop is quiet, its last unpaid orders still come out
    from: {cloudevents: {type: shop.order.placed}}
  payments:
    columns: {payment_id: string, order_id: string, ts: timestamp}
    time: ts
    watermark: 5s
    idle: 3s
    from: {cloudevents: {type: shop.payment.received}}

tables:
  customers:
    columns: {id: long, tier: string}
    key: [id]
    idle: 3s
    from: {cloudevents: {type: shop.customer.changed}} # Debezium's change events

query: |
  SELECT o.order_id, o.customer_id, o.amount, p.payment_id, c.tier
  FROM orders o
  LEFT JOIN payments p
    ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
  LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id

to: {cloudevents: {type: shop.order.settled}}
