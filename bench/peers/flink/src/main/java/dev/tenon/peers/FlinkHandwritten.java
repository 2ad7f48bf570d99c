package dev.tenon.peers;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * The join written by hand on the DataStream API, whose own interval join is inner only: what an
 * expert would do for speed.
 */
public final class FlinkHandwritten {
    private static final JsonFactory JSON = new JsonFactory();
    private static final long WINDOW_MS = 60_000;

    /** An order (no payment id) or a payment. */
    public static final class Event {
        public String orderId = "";
        public @Nullable String paymentId;
        public long customerId;
        public long cents;
        public long ts;
        public boolean matched;
    }

    private FlinkHandwritten() {}

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = FlinkSetup.environment("hashmap");
        KafkaSink<byte[]> sink = KafkaSink.<byte[]>builder()
                .setBootstrapServers(System.getenv("KAFKA"))
                .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
                .setProperty("linger.ms", "100")
                .setProperty("batch.size", "262144")
                .setRecordSerializer(KafkaRecordSerializationSchema.<byte[]>builder()
                        .setTopic(System.getenv("OUT_TOPIC"))
                        .setValueSerializationSchema(new Verbatim())
                        .build())
                .build();
        source(env, "orders")
                .connect(source(env, "payments"))
                .keyBy(e -> e.orderId, e -> e.orderId, Types.STRING)
                .process(new LeftJoin())
                .sinkTo(sink);
        env.execute();
    }

    private static DataStream<Event> source(StreamExecutionEnvironment env, String topic) {
        KafkaSource<Event> source = KafkaSource.<Event>builder()
                .setBootstrapServers(System.getenv("KAFKA"))
                .setTopics(topic)
                .setGroupId(System.getenv("OUT_TOPIC"))
                .setProperty("max.poll.records", "2048")
                .setProperty("receive.buffer.bytes", "1048576")
                .setValueOnlyDeserializer(new Reader())
                .build();
        WatermarkStrategy<Event> watermarks = WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofSeconds(5))
                .withTimestampAssigner((event, recordTime) -> event.ts)
                .withWatermarkAlignment("all", Duration.ofSeconds(60), Duration.ofMillis(200));
        return env.fromSource(source, watermarks, topic);
    }

    static final class Verbatim implements SerializationSchema<byte[]> {
        @Override
        public byte[] serialize(byte[] json) {
            return json;
        }
    }

    static final class Reader extends AbstractDeserializationSchema<Event> {
        @Override
        public Event deserialize(byte[] json) throws IOException {
            Event event = new Event();
            try (JsonParser parser = JSON.createParser(json)) {
                parser.nextToken();
                for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                    parser.nextToken();
                    switch (name) {
                        case "order_id" -> event.orderId = parser.getText();
                        case "payment_id" -> event.paymentId = parser.getText();
                        case "customer_id" -> event.customerId = parser.getLongValue();
                        case "amount" ->
                            event.cents =
                                    parser.getDecimalValue().movePointRight(2).longValue();
                        case "ts" -> event.ts = Instant.parse(parser.getText()).toEpochMilli();
                        default -> parser.skipChildren();
                    }
                }
            }
            return event;
        }
    }

    static final class LeftJoin extends KeyedCoProcessFunction<String, Event, Event, byte[]> {
        @SuppressWarnings("NullAway.Init") // Flink calls open first.
        private transient ValueState<List<Event>> buffered;

        @Override
        public void open(OpenContext context) {
            buffered = getRuntimeContext()
                    .getState(new ValueStateDescriptor<>("buffered", Types.LIST(Types.POJO(Event.class))));
        }

        @Override
        public void processElement1(Event order, Context context, Collector<byte[]> out) throws IOException {
            join(order, context, out);
        }

        @Override
        public void processElement2(Event payment, Context context, Collector<byte[]> out) throws IOException {
            join(payment, context, out);
        }

        private void join(Event event, Context context, Collector<byte[]> out) throws IOException {
            if (event.ts <= context.timerService().currentWatermark()) {
                return;
            }
            List<Event> rows = buffered.value();
            if (rows == null) {
                rows = new ArrayList<>(2);
            }
            for (Event other : rows) {
                Event order = event.paymentId == null ? event : other;
                Event payment = event.paymentId == null ? other : event;
                if (order.paymentId == null
                        && payment.paymentId != null
                        && payment.ts >= order.ts
                        && payment.ts <= order.ts + WINDOW_MS) {
                    order.matched = true;
                    out.collect(result(order, payment.paymentId));
                }
            }
            rows.add(event);
            buffered.update(rows);
            context.timerService().registerEventTimeTimer(keptUntil(event));
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<byte[]> out) throws IOException {
            List<Event> rows = buffered.value();
            for (Event row : rows) {
                if (keptUntil(row) <= time && row.paymentId == null && !row.matched) {
                    out.collect(result(row, null));
                }
            }
            rows.removeIf(row -> keptUntil(row) <= time);
            buffered.update(rows.isEmpty() ? null : rows);
        }

        private static long keptUntil(Event event) {
            return event.paymentId == null ? event.ts + WINDOW_MS : event.ts;
        }

        private static byte[] result(Event order, @Nullable String paymentId) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream(160);
            try (JsonGenerator json = JSON.createGenerator(bytes)) {
                json.writeStartObject();
                json.writeStringField("order_id", order.orderId);
                json.writeNumberField("customer_id", order.customerId);
                json.writeNumberField("amount", BigDecimal.valueOf(order.cents, 2));
                json.writeStringField("ts", Instant.ofEpochMilli(order.ts).toString());
                json.writeStringField("payment_id", paymentId);
                json.writeEndObject();
            }
            return bytes.toByteArray();
        }
    }
}
