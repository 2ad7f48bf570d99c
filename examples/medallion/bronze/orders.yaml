name: bronze-orders
sources:
  raw:
    columns: {order_id: string, amount: decimal, ts: timestamp}
    from: {file: ../landing/1/orders.csv}
query: SELECT * FROM raw
to: {delta: {path: "${LAKE:../lake}/bronze/orders"}}
