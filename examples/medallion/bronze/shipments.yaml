name: bronze-shipments
sources:
  raw:
    columns: {order_id: string, carrier: string, ts: timestamp}
    from: {file: ../landing/1/shipments.csv}
query: SELECT * FROM raw
to: {delta: {path: "${LAKE:../lake}/bronze/shipments"}}
