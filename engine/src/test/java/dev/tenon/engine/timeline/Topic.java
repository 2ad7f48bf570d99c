package dev.tenon.engine.timeline;

import dev.tenon.engine.BrokerMark;
import dev.tenon.engine.BrokerMarks;
import dev.tenon.engine.task.KafkaHash;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;

/** A Kafka broker's topic and one Trigger, which bring events and marks to a timeline. */
final class Topic implements BrokerMarks.Poster {
    record Entry(Object content, int partition, long offset) {}

    final Timeline timeline;
    final List<BrokerMark> posted = new ArrayList<>();
    final List<Entry> delivered = new ArrayList<>();
    final Set<Integer> stuck = new HashSet<>();
    int partitions = 10;
    ToIntFunction<String> partitioner = key -> KafkaHash.of(key) % partitions;
    boolean isKafka = true;
    boolean isOrdered = true;
    boolean takesPosts = true;
    String whyUnusable;
    BrokerMarks marks;

    private final Map<Integer, Deque<Entry>> queues = new TreeMap<>();
    private long offsets;

    Topic(Timeline timeline) {
        this.timeline = timeline;
        newPod();
    }

    Topic newPod() {
        marks = timeline.crashAndRestart().engine.postMarks(this);
        return this;
    }

    @Override
    public CompletableFuture<Void> post(BrokerMark mark) {
        if (!takesPosts) {
            return CompletableFuture.failedFuture(new IOException("it answers 503"));
        }
        posted.add(mark);
        append(partitioner.applyAsInt(mark.key()), mark);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public String whyUnusable() {
        return whyUnusable;
    }

    Topic append(int partition, Object... contents) {
        for (Object content : contents) {
            queue(partition).add(new Entry(content, partition, offsets++));
        }
        return this;
    }

    Deque<Entry> queue(int partition) {
        return queues.computeIfAbsent(partition, unused -> new ArrayDeque<>());
    }

    /** Each second: what can be delivered, then a tick. */
    Timeline run(int seconds) {
        for (int i = 0; i < seconds; i++) {
            deliver();
            timeline.after(1).tick();
        }
        return timeline;
    }

    void deliver() {
        queues.forEach((partition, queue) -> {
            while (!stuck.contains(partition) && !queue.isEmpty()) {
                Entry entry = queue.remove();
                if (deliver(entry)) {
                    delivered.add(entry);
                } else if (isOrdered) {
                    queue.addFirst(entry);
                } else {
                    queue.addLast(entry);
                }
            }
        });
    }

    boolean deliver(Entry entry) {
        if (entry.content() instanceof BrokerMark mark) {
            return marks.returned(
                    BrokerMark.parse(mark.id()).orElseThrow(),
                    isKafka ? new BrokerMark.Position(entry.partition(), entry.offset()) : null);
        }
        timeline.send((Event) entry.content());
        return true;
    }
}
