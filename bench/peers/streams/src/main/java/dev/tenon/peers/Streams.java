package dev.tenon.peers;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.jspecify.annotations.Nullable;

/**
 * The join in the Kafka Streams DSL: at least once, on RocksDB, with changelogs.
 * Event time is the record's timestamp, which the loader sets to ts.
 */
public final class Streams {
    public record Order(
            @JsonProperty("order_id") String orderId,
            @JsonProperty("customer_id") long customerId,
            BigDecimal amount,
            String ts) {}

    public record Payment(
            @JsonProperty("payment_id") String paymentId,
            @JsonProperty("order_id") String orderId,
            String ts) {}

    public record Result(
            @JsonProperty("order_id") String orderId,
            @JsonProperty("customer_id") long customerId,
            BigDecimal amount,
            String ts,
            @JsonProperty("payment_id") @Nullable String paymentId) {}

    private Streams() {}

    public static void main(String[] args) {
        Serde<String> key = Serdes.String();
        Serde<Order> order = json(Order.class);
        Serde<Payment> payment = json(Payment.class);
        JoinWindows window = JoinWindows.ofTimeDifferenceAndGrace(Duration.ofSeconds(60), Duration.ofSeconds(5))
                .before(Duration.ZERO);
        StreamJoined<String, Order, Payment> stores = StreamJoined.with(key, order, payment);

        StreamsBuilder builder = new StreamsBuilder();
        builder.stream("orders", Consumed.with(key, order))
                .leftJoin(
                        builder.stream("payments", Consumed.with(key, payment)),
                        (o, p) -> new Result(
                                o.orderId(), o.customerId(), o.amount(), o.ts(), p == null ? null : p.paymentId()),
                        window,
                        stores)
                .to(System.getenv("OUT_TOPIC"), Produced.with(key, json(Result.class)));

        Properties config = new Properties();
        config.put("application.id", System.getenv("OUT_TOPIC"));
        config.put("bootstrap.servers", System.getenv("KAFKA"));
        config.put("state.dir", "state");
        config.put("consumer.max.poll.records", 2048);
        config.put("consumer.receive.buffer.bytes", 1 << 20);
        config.put("commit.interval.ms", 10_000);
        config.put("producer.linger.ms", 100);
        config.put("producer.batch.size", 262_144);
        new KafkaStreams(builder.build(), config).start();
    }

    private static <T> Serde<T> json(Class<T> type) {
        ObjectMapper mapper = new ObjectMapper();
        ObjectReader reader = mapper.readerFor(type);
        ObjectWriter writer = mapper.writerFor(type);
        return Serdes.serdeFrom(
                (topic, value) -> {
                    try {
                        return value == null ? null : writer.writeValueAsBytes(value);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                (topic, bytes) -> {
                    try {
                        return bytes == null ? null : reader.<T>readValue(bytes);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
    }
}
