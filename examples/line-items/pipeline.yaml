name: line-items
sources:
  orders:
    columns:
      order_id: string
      items: "array<struct<sku: string, quantity: long>>"
    from: {file: {path: orders.jsonl}}
tables:
  products:
    columns: {sku: string, name: string, price: decimal}
    key: [sku]
    from: {file: {path: products.csv}}
query: |
  SELECT o.order_id, i.line, i.sku, p.name, i.quantity * p.price AS total
  FROM orders o
  CROSS JOIN UNNEST(o.items) WITH ORDINALITY AS i (sku, quantity, line)
  LEFT JOIN products p ON p.sku = i.sku
