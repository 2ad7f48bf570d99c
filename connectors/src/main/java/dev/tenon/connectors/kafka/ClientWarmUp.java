package dev.tenon.connectors.kafka;

import io.smallrye.reactive.messaging.kafka.impl.ReactiveKafkaProducer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Starts each kind of Kafka client once, so that its classes get into the class data sharing archive. */
public final class ClientWarmUp {
    private static final String TOPIC = "rehearsal";
    private static final Duration TIMEOUT = Duration.ofMillis(100);

    private ClientWarmUp() {}

    /** Runs the clients briefly. No broker has to be listening at the address. */
    public static void run(String address) {
        KafkaCluster cluster = new KafkaCluster(address, Map.of("max.block.ms", Long.toString(TIMEOUT.toMillis())));
        Admin admin = Clients.admin(cluster, TIMEOUT);
        var unused = admin.describeTopics(List.of(TOPIC));

        Clients.withConsumer(cluster, TOPIC, Clients.FetchSize.LARGE, consumer -> {
            consumer.subscribe(List.of(TOPIC));
            consumer.poll(TIMEOUT);
        });

        ReactiveKafkaProducer<byte[], byte[]> writer =
                Clients.producer(cluster, KafkaSink.USUAL_BATCH_BYTES, KafkaSink.USUAL_REQUEST_BYTES);
        writer.runOnSendingThread(producer -> {
                    var unusedAnswer = producer.send(new ProducerRecord<>(TOPIC, new byte[0]));
                })
                .await()
                .indefinitely();

        admin.close(TIMEOUT);
        Clients.close(writer::close);
    }
}
