import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends the Kafka at $KAFKA an order each second, from each customer in turn, and pays four in five. */
final class Traffic {
    private static final int CUSTOMERS = 3;
    private static final int UNPAID_EVERY = 5;
    private static final long PAUSE_MILLIS = 500;

    private Traffic() {}

    public static void main(String[] arguments) throws InterruptedException, ExecutionException {
        String bootstrap = System.getenv().getOrDefault("KAFKA", "localhost:9092");
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap);
        Random random = new Random();
        try (var kafka = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (long number = 1; ; number++) {
                String order = """
                        {"order_id":"o%s","customer_id":%s,"amount":%s,"ts":"%s"}""";
                BigDecimal amount = BigDecimal.valueOf(random.nextInt(500, 10_000), 2);
                send(kafka, "orders", order.formatted(number, (number - 1) % CUSTOMERS + 1, amount, now()));
                Thread.sleep(PAUSE_MILLIS);
                if (number % UNPAID_EVERY != 0) {
                    String payment = """
                            {"payment_id":"p%s","order_id":"o%s","ts":"%s"}""";
                    send(kafka, "payments", payment.formatted(number, number, now()));
                }
                Thread.sleep(PAUSE_MILLIS);
            }
        }
    }

    private static void send(Producer<String, String> kafka, String topic, String json)
            throws InterruptedException, ExecutionException {
        kafka.send(new ProducerRecord<>(topic, json)).get();
        System.out.println("sent to " + topic + ": " + json);
    }

    private static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.MILLIS);
    }
}
