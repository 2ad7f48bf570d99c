package dev.tenon.peers;

import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;

/** The join in Spark Structured Streaming, in local mode, on RocksDB. */
public final class Spark {
    private static final String STORES = "org.apache.spark.sql.execution.streaming.state.";

    private Spark() {}

    public static void main(String[] args) throws Exception {
        Path state = Path.of("").toAbsolutePath();
        SparkSession spark = SparkSession.builder()
                .master("local[1]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.local.dir", state.toString())
                .config("spark.sql.warehouse.dir", state.resolve("warehouse").toString())
                .config("spark.sql.session.timeZone", "UTC")
                .config("spark.sql.shuffle.partitions", 1)
                .config("spark.sql.streaming.stateStore.providerClass", STORES + "RocksDBStateStoreProvider")
                .config("spark.sql.streaming.stateStore.rocksdb.changelogCheckpointing.enabled", true)
                .config("spark.sql.streaming.stateStore.rocksdb.trackTotalNumberOfRows", false)
                .getOrCreate();
        spark.sparkContext().setLogLevel("WARN");
        source(spark, "orders", "order_id STRING, customer_id BIGINT, amount DECIMAL(12, 2)", 100_000);
        source(spark, "payments", "payment_id STRING, order_id STRING", 90_000);
        spark.sql("""
        SELECT to_json(struct(o.order_id, o.customer_id, o.amount, o.ts, p.payment_id),
                       map('ignoreNullFields', 'false')) AS value
        FROM orders o LEFT JOIN payments p
          ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 60 SECONDS
        """)
                .writeStream()
                .format("kafka")
                .option("kafka.bootstrap.servers", System.getenv("KAFKA"))
                .option("kafka.linger.ms", 100)
                .option("kafka.batch.size", 131_072)
                .option("topic", System.getenv("OUT_TOPIC"))
                .option("checkpointLocation", state.resolve("checkpoints").toString())
                .start()
                .awaitTermination();
    }

    /** A micro-batch takes about 100 s of event time from each topic. */
    private static void source(SparkSession spark, String topic, String columns, int perBatch) {
        spark.readStream()
                .format("kafka")
                .option("kafka.bootstrap.servers", System.getenv("KAFKA"))
                .option("subscribe", topic)
                .option("startingOffsets", "earliest")
                .option("maxOffsetsPerTrigger", perBatch)
                .load()
                .selectExpr("from_json(CAST(value AS STRING), '" + columns + ", ts TIMESTAMP') AS r")
                .select("r.*")
                .withWatermark("ts", "5 seconds")
                .createOrReplaceTempView(topic);
    }
}
