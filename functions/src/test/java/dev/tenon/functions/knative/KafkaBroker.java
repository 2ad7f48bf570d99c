package dev.tenon.functions.knative;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/** The Kafka class of Broker: a topic, and a consumer group for each Trigger. */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
public final class KafkaBroker extends Broker {
    private static final int UNORDERED_IN_FLIGHT = 99;
    private static final long COMMIT_MICROS = 5_000_000;
    private static final Duration METADATA_AGE = Duration.ofSeconds(30);

    private final List<List<Event>> topic = new ArrayList<>();
    private final Map<String, Group> groups = new LinkedHashMap<>();
    private final Map<Integer, Instant> stalledUntil = new HashMap<>();

    KafkaBroker(Cluster cluster) {
        super(cluster);
        addPartitions(10);
    }

    /** The receiver writes to new partitions at once, and the dispatcher finds them a while later. */
    public void addPartitions(int more) {
        for (int i = 0; i < more; i++) {
            topic.add(new ArrayList<>());
        }
        cluster.scheduler.after(
                METADATA_AGE,
                () -> groups.values().forEach(group -> {
                    while (group.cursors.size() < topic.size()) {
                        group.cursors.add(new Cursor(0));
                    }
                    group.poll();
                }));
    }

    public int partitionOf(String key) {
        return Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % topic.size();
    }

    /** Nothing is fetched from a partition for this long, as when its consumer has fallen behind. */
    public void stall(int partition, Duration time) {
        stalledUntil.put(partition, cluster.now().plus(time));
        cluster.scheduler.after(time, () -> groups.values().forEach(Group::poll));
    }

    /** Drops the deliveries under way. The next dispatcher starts at the offsets that were last committed. */
    public void restartDispatcher(Duration downtime) {
        long committedMicros = cluster.scheduler.nowMicros() / COMMIT_MICROS * COMMIT_MICROS;
        for (Group group : groups.values()) {
            group.cursors.replaceAll(cursor -> new Cursor(cursor.committedAt(committedMicros)));
        }
        for (int partition = 0; partition < topic.size(); partition++) {
            stall(partition, downtime);
        }
    }

    @Override
    void subscribe(String name, Trigger trigger) {
        groups.computeIfAbsent(name, unused -> new Group()).trigger = trigger;
    }

    @Override
    void take(Event event, Network.Call call) {
        String key = event.attributes().get("partitionkey");
        int partition = key == null ? cluster.scheduler.random().nextInt(topic.size()) : partitionOf(key);
        List<Event> log = topic.get(partition);
        log.add(event.with("knativekafkapartition", partition).with("knativekafkaoffset", log.size()));
        call.answer(202);
        cluster.scheduler.after(
                Duration.ofMillis(5 + cluster.scheduler.random().nextInt(45)),
                () -> groups.values().forEach(Group::poll));
    }

    /** A consumer's place in one partition. */
    private static final class Cursor {
        final Map<Integer, Long> finishedMicros = new HashMap<>();
        final int first;
        int next;
        int inFlight;

        Cursor(int first) {
            this.first = first;
            next = first;
        }

        /** Only an unbroken run of finished offsets is committed. */
        int committedAt(long micros) {
            int offset = first;
            while (finishedMicros.getOrDefault(offset, Long.MAX_VALUE) <= micros) {
                offset++;
            }
            return offset;
        }
    }

    private final class Group {
        final List<Cursor> cursors = new ArrayList<>();
        Trigger trigger;

        /** A new Trigger starts at the topic's end. */
        Group() {
            topic.forEach(log -> cursors.add(new Cursor(log.size())));
        }

        void poll() {
            for (int partition = 0; partition < cursors.size(); partition++) {
                Cursor cursor = cursors.get(partition);
                while (cursor.next < topic.get(partition).size()
                        && !cluster.now().isBefore(stalledUntil.getOrDefault(partition, Instant.MIN))
                        && hasRoom(cursor)) {
                    dispatch(partition, cursor, cursor.next++);
                }
            }
        }

        private boolean hasRoom(Cursor cursor) {
            return trigger.isOrdered()
                    ? cursor.inFlight == 0
                    : cursors.stream().mapToInt(each -> each.inFlight).sum() < UNORDERED_IN_FLIGHT;
        }

        private void dispatch(int partition, Cursor cursor, int offset) {
            Event event = topic.get(partition).get(offset);
            if (!trigger.matches(event)) {
                cursor.finishedMicros.put(offset, cluster.scheduler.nowMicros());
                return;
            }
            cursor.inFlight++;
            // The offset is committed even if nobody took the event.
            trigger.deliver(event, 1, () -> cursors.get(partition) != cursor).thenRun(() -> {
                cursor.inFlight--;
                cursor.finishedMicros.put(offset, cluster.scheduler.nowMicros());
                cluster.scheduler.after(Duration.ZERO, this::poll);
            });
        }
    }
}
