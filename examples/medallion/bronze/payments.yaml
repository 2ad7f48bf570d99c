name: bronze-payments
sources:
  raw:
    columns: {order_id: string, method: string, ts: timestamp}
    from: {file: ../landing/1/payments.csv}
query: SELECT * FROM raw
to: {delta: {path: "${LAKE:../lake}/bronze/payments"}}
