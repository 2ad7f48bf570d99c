package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.join.spec.To;
import dev.tenon.join.step.Trace;
import io.smallrye.reactive.messaging.kafka.impl.ReactiveKafkaProducer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Writes output as binary-mode CloudEvents. A missing topic is made when there is first something for it. */
public final class KafkaSink implements Sink, AutoCloseable {
    private static final Header VERSION = header("ce_specversion", "1.0");
    private static final Header CONTENT_TYPE = header("content-type", "application/json");

    private record Target(String topic, Header type) {}

    private final To.Kafka to;
    private final Header source;
    private final Map<Output.Kind, Target> targets = new EnumMap<>(Output.Kind.class);
    private final Brokers brokers;
    private final Map<String, String> topicSettings;
    private final Set<String> present = ConcurrentHashMap.newKeySet();
    private @Nullable ReactiveKafkaProducer<byte[], byte[]> client;

    /** Connects when it first has something to send. */
    public KafkaSink(String pipeline, To.Kafka to) {
        this(pipeline, to, Map.of());
    }

    /** For one kind of output other than results. An archive with no time to keep it must outlast Kafka's default. */
    public static KafkaSink ofSide(String pipeline, To.Kafka to, Output.Kind kind, @Nullable Duration keep) {
        String retention = keep != null ? Long.toString(keep.toMillis()) : kind == Output.Kind.ARCHIVED ? "-1" : null;
        KafkaSink sink = new KafkaSink(
                pipeline,
                to,
                retention == null ? Map.of() : Map.of("retention.ms", retention, "cleanup.policy", "delete"));
        sink.targets.put(kind, new Target(to.topic(), header("ce_type", to.type())));
        return sink;
    }

    private KafkaSink(String pipeline, To.Kafka to, Map<String, String> topicSettings) {
        this.topicSettings = topicSettings;
        this.to = to;
        this.source = header("ce_source", "/tenon/" + pipeline);
        this.brokers = new Brokers(to.cluster());
        targets.put(Output.Kind.RESULT, new Target(to.topic(), header("ce_type", to.type())));
        targets.put(Output.Kind.LATE, new Target(to.lateTopic(), header("ce_type", "dev.tenon.late")));
        targets.put(Output.Kind.REJECTED, new Target(to.rejectedTopic(), header("ce_type", "dev.tenon.rejected")));
        targets.put(Output.Kind.ARCHIVED, new Target(to.topic() + ".archive", header("ce_type", "dev.tenon.archive")));
        targets.put(
                Output.Kind.EXPECTATION, new Target(to.expectationTopic(), header("ce_type", "dev.tenon.expectation")));
    }

    @Override
    public CompletableFuture<Delivery> send(long sequence, List<Output> outputs) {
        Page page = new Page(outputs.size());
        client().runOnSendingThread(producer -> {
                    write(producer, outputs, page);
                })
                .subscribe()
                .with(written -> {}, thrown -> {
                    // SmallRye would remember for ever that it could not make the producer.
                    forgetClient();
                    page.done.completeExceptionally(
                            new KafkaError(Troubles.of(to.cluster(), thrown).words(), true));
                });
        return page.done;
    }

    private void write(Producer<byte[], byte[]> producer, List<Output> outputs, Page page) {
        Map<Output.Kind, Exception> blocked = new EnumMap<>(Output.Kind.class);
        Thread writer = Thread.currentThread();
        for (Output output : outputs) {
            Exception known = blocked.get(output.kind());
            if (known != null) {
                page.settle(output, known);
                continue;
            }
            Target target = requireNonNull(targets.get(output.kind()));
            try {
                if (!present.contains(target.topic())) {
                    make(producer, target.topic());
                }
                var unused = producer.send(record(target, output), (metadata, failure) -> {
                    if (failure != null && !isForGood(failure)) {
                        present.remove(target.topic());
                        // Told on this thread, it has waited in vain for room or metadata, as each next one would.
                        if (Thread.currentThread().equals(writer)) {
                            blocked.put(output.kind(), failure);
                        }
                    }
                    page.settle(output, failure);
                });
            } catch (KafkaError | KafkaException failure) {
                blocked.put(output.kind(), failure);
                page.settle(output, failure);
            }
        }
    }

    private void make(Producer<byte[], byte[]> producer, String topic) {
        try {
            brokers.make(topic, topicSettings);
        } catch (KafkaError refused) {
            try {
                // A broker may make on first use what it does not make on request.
                producer.partitionsFor(topic);
            } catch (KafkaException neither) {
                throw refused;
            }
        }
        present.add(topic);
    }

    private ProducerRecord<byte[], byte[]> record(Target target, Output output) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(target.topic(), output.key(), output.json());
        record.headers()
                .add(VERSION)
                .add(new RecordHeader("ce_id", output.idBytes()))
                .add(source)
                .add(target.type())
                .add(CONTENT_TYPE);
        Trace trace = output.trace();
        if (trace != null) {
            record.headers().add(header(Trace.NAME, trace.text())).add(header("ce_" + Trace.NAME, trace.text()));
        }
        return record;
    }

    private static boolean isForGood(Exception failure) {
        return failure instanceof RecordTooLargeException || failure instanceof InvalidRecordException;
    }

    private static Header header(String name, String value) {
        return new RecordHeader(name, value.getBytes(US_ASCII));
    }

    private synchronized ReactiveKafkaProducer<byte[], byte[]> client() {
        if (client == null) {
            client = Clients.producer(to.cluster());
        }
        return client;
    }

    private synchronized void forgetClient() {
        if (client != null) {
            CompletableFuture<Void> unused = CompletableFuture.runAsync(client::close);
            client = null;
        }
    }

    @Override
    public void close() {
        brokers.close();
        ReactiveKafkaProducer<byte[], byte[]> last;
        synchronized (this) {
            last = client;
        }
        if (last != null) {
            Clients.close(last::close);
        }
    }

    /** Counts the answers to one page. */
    private final class Page {
        final CompletableFuture<Delivery> done = new CompletableFuture<>();
        private final AtomicInteger unanswered;
        private final List<Output> retry = new ArrayList<>();
        private final List<Output> refused = new ArrayList<>();
        private String problem = "";

        Page(int size) {
            unanswered = new AtomicInteger(size);
            if (size == 0) {
                done.complete(Delivery.ACCEPTED);
            }
        }

        void settle(Output output, @Nullable Exception failure) {
            if (failure != null) {
                fail(output, failure);
            }
            if (unanswered.decrementAndGet() == 0) {
                done.complete(delivery());
            }
        }

        private synchronized void fail(Output output, Exception failure) {
            (isForGood(failure) ? refused : retry).add(output);
            if (problem.isEmpty()) {
                problem = Troubles.of(to.cluster(), failure).words();
            }
        }

        private synchronized Delivery delivery() {
            return new Delivery(retry, refused, problem);
        }
    }
}
