-- Flink's tables for every workload.

-- Alignment keeps one topic from running ahead of another, which would only inflate the state.
CREATE TABLE any_source (ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH (
  'connector' = 'kafka',
  'properties.bootstrap.servers' = '${KAFKA}',
  'properties.group.id' = '${OUT_TOPIC}',
  'properties.max.poll.records' = '2048',
  'properties.receive.buffer.bytes' = '1048576',
  'scan.startup.mode' = 'earliest-offset',
  'scan.watermark.alignment.group' = 'all',
  'scan.watermark.alignment.max-drift' = '60s',
  'scan.watermark.alignment.update-interval' = '200ms'
);

CREATE TABLE orders (order_id STRING, customer_id BIGINT, amount DECIMAL(12, 2))
WITH ('topic' = 'orders', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601') LIKE any_source;

CREATE TABLE payments (payment_id STRING, order_id STRING)
WITH ('topic' = 'payments', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601') LIKE any_source;

CREATE TABLE receipts (receipt_id STRING, payment_id STRING)
WITH ('topic' = 'receipts', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601') LIKE any_source;

CREATE TABLE offers (offer_id STRING, customer_id BIGINT)
WITH ('topic' = 'offers', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601') LIKE any_source;

CREATE TABLE customers (id BIGINT, tier STRING, PRIMARY KEY (id) NOT ENFORCED)
WITH ('topic' = 'customers', 'format' = 'debezium-json', 'debezium-json.timestamp-format.standard' = 'ISO-8601')
LIKE any_source;

CREATE TABLE any_sink (order_id STRING, customer_id BIGINT, amount DECIMAL(12, 2), ts TIMESTAMP_LTZ(3)) WITH (
  'connector' = 'kafka',
  'topic' = '${OUT_TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA}',
  'properties.linger.ms' = '100',
  'properties.batch.size' = '262144',
  'sink.delivery-guarantee' = 'at-least-once',
  'format' = 'json',
  'json.timestamp-format.standard' = 'ISO-8601'
);
