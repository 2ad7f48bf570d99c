package dev.tenon.connectors.kafka;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.run.MarkRounds;
import dev.tenon.engine.run.Pump;
import dev.tenon.join.plan.Form;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Lateness;
import io.smallrye.reactive.messaging.kafka.impl.ReactiveKafkaConsumer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;

/** All that one process reads from Kafka for one pipeline: a consumer for each cluster, and the backlog for ticks. */
public final class KafkaPump implements Pump {
    private static final long START_SECONDS = 10;
    private static final long STOP_SECONDS = 8;

    /**
     * What the process is like.
     *
     * @param shared whether other replicas have the same state, and so share the partitions
     * @param reads false for a process that only ticks
     * @param waitsForBrokers whether brokers that do not answer at the start are waited for
     * @param isAlone whether it takes every partition, without a word with its group
     * @param sourcesWait true while only tables are to be read
     */
    public record Setup(
            boolean shared,
            boolean reads,
            boolean waitsForBrokers,
            boolean isAlone,
            BooleanSupplier sourcesWait,
            Function<Feed, RecordDecoder> decoders,
            Consumer<String> warnings) {}

    private record Cluster(Subscription subscription, Brokers brokers, List<TopicFeed> topics) {}

    private final List<Subscription> subscriptions;
    private final Setup setup;
    private final List<Cluster> clusters = new ArrayList<>();
    private final List<MarkRounds> marks = new ArrayList<>();

    private final CountDownLatch stopped;
    private volatile boolean reading;
    private volatile boolean closed;

    public KafkaPump(List<Subscription> subscriptions, Setup setup) {
        this.subscriptions = subscriptions;
        this.setup = setup;

        this.stopped = new CountDownLatch(subscriptions.size());
    }

    /**
     * Waits a little for the topics to be compared with the state: {@code latest} is to mean before the process was ready,
     * and no row is to meet a table, nor a scheduled run to end, on offsets of a topic that has been made again.
     */
    @Override
    public void start(Engine engine, Consumer<Throwable> onFailure) {
        Lateness lateness = new Lateness(engine.pipeline().plan());
        for (Subscription subscription : subscriptions) {
            Brokers brokers = new Brokers(subscription.cluster());
            List<TopicFeed> topics = subscription.topics().stream()
                    .map(topic -> new TopicFeed(
                            topic,
                            brokers,
                            () -> setup.decoders().apply(topic.feed()),
                            lateness.inWatermark(topic.feed())))
                    .toList();
            topics.stream()
                    .filter(topic -> lateness.inWatermark(topic.feed()))
                    .forEach(topic -> engine.watch(topic.feed(), topic.ends()));
            clusters.add(new Cluster(subscription, brokers, topics));
        }
        if (!setup.reads()) {
            return;
        }
        reading = true;
        List<CompletableFuture<Void>> starts = new ArrayList<>();
        for (Cluster cluster : clusters) {
            CompletableFuture<Void> started = new CompletableFuture<>();
            starts.add(started);
            Thread thread = new Thread(() -> run(engine, cluster, started, onFailure), "tenon-kafka");
            thread.setDaemon(true);
            thread.start();
            cluster.topics().forEach(topic -> releaseLookups(engine, topic, onFailure));
        }
        boolean isScheduled = setup.shared() && setup.isAlone();
        if (isScheduled
                || subscriptions.stream()
                        .flatMap(subscription -> subscription.topics().stream())
                        .anyMatch(topic ->
                                topic.feed() instanceof Table || topic.from().startMillis() != KafkaFrom.EARLIEST)) {
            CompletableFuture.allOf(starts.toArray(CompletableFuture<?>[]::new))
                    .completeOnTimeout(null, START_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }

    private void releaseLookups(Engine engine, TopicFeed topic, Consumer<Throwable> onFailure) {
        if (topic.feed() instanceof Table table && engine.pipeline().plan().reads(table, Form.Lookup.class)) {
            String stall =
                    "%s: rows that found no partner in %s wait until the topic %s has been read to its end, and it has not moved for some seconds\n  look for a producer with an open transaction: kafka-transactions.sh --bootstrap-server %s find-hanging --topic %3$s"
                            .formatted(
                                    engine.pipeline().name(),
                                    table.name(),
                                    topic.from().topic(),
                                    topic.from().cluster());
            MarkRounds rounds = new MarkRounds(
                    table, topic::endsForMark, () -> setup.warnings().accept(stall));
            marks.add(rounds);
            rounds.start(engine, onFailure);
        }
    }

    private void run(Engine engine, Cluster cluster, CompletableFuture<Void> started, Consumer<Throwable> onFailure) {
        Complaints complaints = new Complaints(engine.pipeline().name(), message -> {
            if (!closed) {
                setup.warnings().accept(message);
            }
        });
        Startup startup = new Startup(engine, cluster.brokers(), cluster.topics(), complaints);
        try {
            prepare(cluster, startup, complaints);
            started.complete(null);
            while (!closed) {
                read(engine, cluster, startup, complaints);
            }
        } catch (RuntimeException | Error thrown) {
            if (!closed) {
                onFailure.accept(
                        thrown instanceof KafkaException
                                ? Troubles.of(cluster.subscription().cluster(), thrown)
                                : thrown);
            }
        } finally {
            started.complete(null);
            stopped.countDown();
        }
    }

    private void prepare(Cluster cluster, Startup startup, Complaints complaints) {
        long giveUpNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(START_SECONDS);
        while (!closed) {
            try {
                if (setup.shared()) {
                    startup.checkNotLost(cluster.subscription());
                }
                startup.keepUp();
                return;
            } catch (Refusal refusal) {
                if (refusal.reason() == Refusal.Reason.PAUSED) {
                    // The reader waits for it to be resumed.
                    return;
                }
                complaints.waitOut(new KafkaError(
                        String.valueOf(refusal.getMessage()), refusal.reason() != Refusal.Reason.STOPPED));
            } catch (KafkaError trouble) {
                if (!setup.waitsForBrokers() && System.nanoTime() - giveUpNanos >= 0) {
                    throw trouble;
                }
                complaints.waitOut(trouble);
            }
        }
    }

    private void read(Engine engine, Cluster cluster, Startup startup, Complaints complaints) {
        Subscription subscription = cluster.subscription();
        // A trial in memory must not move the offsets of the deployed pipeline.
        String group = subscription.group() + (setup.shared() ? "" : ".memory");
        Pacer pacer = new Pacer(
                engine.pipeline(),
                clusters.stream().flatMap(each -> each.topics().stream()).toList(),
                setup.sourcesWait());
        Clients.Appetite appetite = engine.pipeline().shards() == 1 ? Clients.Appetite.SMALL : Clients.Appetite.LARGE;
        ReactiveKafkaConsumer<byte[], byte[]> client = Clients.consumer(subscription.cluster(), group, appetite);
        try {
            client.runOnPollingThread(consumer -> {
                        Assignment assignment = new Assignment(consumer, cluster.topics());
                        Mirror mirror = new Mirror(consumer, setup.shared());
                        new Reader(engine, startup, assignment, mirror, pacer, complaints, () -> closed)
                                .readUntilClosed(subscription.cluster(), !setup.isAlone());
                    })
                    .await()
                    .indefinitely();
        } finally {
            Clients.close(client::close);
        }
    }

    @Override
    public Map<Feed, Backlog> backlogs() {
        Map<Feed, Backlog> backlogs = new HashMap<>();
        clusters.forEach(cluster -> cluster.topics().forEach(topic -> backlogs.put(topic.feed(), topic.ends())));
        return backlogs;
    }

    @Override
    public void stopReading() {
        closed = true;
        marks.forEach(MarkRounds::close);
        if (reading) {
            await(stopped, STOP_SECONDS);
        }
    }

    @Override
    public void close() {
        closed = true;
        // This also ends a question that a reader is waiting on.
        clusters.forEach(cluster -> cluster.brokers().close());
        marks.forEach(MarkRounds::close);
        if (reading) {
            await(stopped, STOP_SECONDS);
        }
    }

    private static void await(CountDownLatch latch, long seconds) {
        try {
            boolean unused = latch.await(seconds, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
