package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.snapshot;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.BrokerMark;
import dev.tenon.engine.Problem;
import dev.tenon.engine.Redelivery;
import dev.tenon.state.Backend;
import dev.tenon.state.Refusal;
import dev.tenon.state.header.BarrierState.Way;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The redelivery window, measured with marks. The fixed window, where they do not work, is 60 seconds. */
@ParameterizedClass
@ValueSource(ints = {1, 3})
class BarriersTest {
    private static final Duration WINDOW = Duration.ofSeconds(60);
    private static final String IDLE = idleAfter("5s", file(LEFT_JOIN));
    private static final String IDLE_TABLE = idleAfter("5s", file(TEMPORAL)).replace("key: [k]", "key: [k], idle: 5s");

    @Parameter
    int shards;

    private Timeline timeline(String file, long maxStateBytes) {
        String posted = file.replaceAll("(?m)^  ([abt]): \\{", "  $1: {from: {cloudevents: {type: $1}}, ");
        return Timeline.on(Backend.MEMORY, "shards: " + shards + "\n" + posted)
                .with(Settings.of(WINDOW, Duration.ZERO, maxStateBytes, Long.MAX_VALUE));
    }

    private Topic topic(String file) {
        return new Topic(timeline(file, Long.MAX_VALUE));
    }

    /** Its partitions are counted, and its watermark is 0. */
    private Topic probed(String file) {
        Topic topic = topic(file).append(0, both(0));
        topic.run(3).expectWatermark(0);
        return topic;
    }

    private static Object[] both(double seconds) {
        return new Object[] {
            row("a-at-" + seconds, seconds).key(-1L),
            row("b-at-" + seconds, seconds).key(-2L)
        };
    }

    private static Redelivery redelivery(Topic topic) {
        return topic.timeline.engine.status().redelivery();
    }

    @Test
    void anUnmatchedRowComesOutOneRoundTripAfterItsBoundHasPassed() {
        Topic topic = probed(file(LEFT_JOIN)).append(1, row("a1", 1)).append(2, both(12));
        topic.run(1).expectNothing();
        topic.run(1).expectWatermark(12).expect("a1 NULL");
        assertThat(redelivery(topic).way()).isEqualTo(Way.MARKS);
        assertThat(redelivery(topic).partitions()).isEqualTo(10);
    }

    @Test
    void aStuckPartitionHoldsTheWatermarkAndIdleForLongerThanTheWindow() {
        Topic topic = probed(IDLE);
        topic.stuck.add(4);
        topic.append(4, row("b1", 2)).append(1, row("a1", 1)).append(2, both(100));
        topic.run(600).expectNothing().expectWatermark(0);
        assertThat(redelivery(topic).awaitedPartitions()).containsExactly(4);
        assertThat(topic.timeline.engine.status().problems())
                .extracting(Problem::text)
                .anyMatch(text -> text.contains("for marks on partition 4;"));
        assertThat(topic.queue(4)).as("marks grow rarer").hasSizeLessThan(50);

        topic.stuck.clear();
        topic.run(3).expect("a1 b1").expectWatermark(100);
        assertThat(topic.timeline.engine.status().problems()).isEmpty();
    }

    @Test
    void anOutageBeforeAnyMarkHasComeBackIsNotTakenForAnotherBroker() {
        Topic topic = topic(IDLE);
        topic.timeline.send(row("a1", 0), row("b2", 50));
        IntStream.range(0, 10).forEach(topic.stuck::add);
        topic.append(3, row("b1", 1)).run(300).expectNothing();
        topic.takesPosts = false;
        topic.run(300).expectNothing();
        assertThat(redelivery(topic).way()).isEqualTo(Way.PROBING);
        assertThat(redelivery(topic).reason()).endsWith("cannot be posted to the Broker: it answers 503");

        topic.takesPosts = true;
        topic.stuck.clear();
        topic.run(35).expect("a1 b1");
        assertThat(redelivery(topic).way()).isEqualTo(Way.MARKS);
    }

    @Test
    void timeAsleepCountsOnceMarksAreBackAndAWakingPodKnowsThePartitions() {
        Topic topic = probed(IDLE).append(1, row("a1", 1));
        topic.run(2).expectNothing().after(120);
        topic.posted.clear();
        topic.newPod().run(1).expectNothing();
        assertThat(topic.posted).hasSize(10).allMatch(mark -> mark.kind() == BrokerMark.Kind.BARRIER);
        topic.run(1).expect("a1 NULL");
    }

    @Test
    void timeInWhichTheBrokerTookNoPostsIsNotIdleness() {
        Topic topic = probed(IDLE).append(1, row("a1", 1));
        topic.run(2);
        topic.takesPosts = false;
        topic.run(300);
        topic.takesPosts = true;
        while (redelivery(topic).awaitsMarks() && redelivery(topic).reason().contains("cannot be posted")) {
            topic.run(1).expectNothing();
        }
        topic.append(2, row("b1", 2)).run(1).expect("a1 b1");
    }

    @Test
    void aLostMarkIsMadeUpForByTheNext() {
        Topic topic = probed(file(LEFT_JOIN)).append(2, both(12));
        topic.run(1);
        topic.queue(7).clear();
        topic.run(1).expectWatermark(0);
        topic.run(1).expectWatermark(12);
    }

    @Test
    void marksThatAreOldForgedOrAnotherStatesMoveNothing() {
        Topic topic = probed(file(LEFT_JOIN));
        Topic other = probed(file(LEFT_JOIN));
        List<Topic.Entry> old = List.copyOf(topic.delivered);
        topic.stuck.add(4);
        topic.append(2, both(12)).run(2);
        other.append(2, both(12)).run(2);

        topic.isKafka = false;
        old.stream().filter(entry -> entry.content() instanceof BrokerMark).forEach(topic::deliver);
        topic.isKafka = true;
        old.forEach(topic::deliver);
        other.delivered.stream()
                .filter(entry -> entry.content() instanceof BrokerMark)
                .forEach(topic::deliver);
        BrokerMark real = topic.posted.get(topic.posted.size() - 1);
        topic.deliver(new Topic.Entry(
                new BrokerMark(real.kind(), real.sentAtMicros(), 4, real.key(), real.check()), 4, 1_000));

        topic.run(2).expectWatermark(0);
        assertThat(redelivery(topic).way()).isEqualTo(Way.MARKS);
    }

    @Test
    void anEventThatComesAgainAfterALongOutageIsADuplicateAndNotLate() {
        Topic topic = probed(file(LEFT_JOIN)).append(1, row("a1", 1)).append(1, both(50));
        topic.run(2).expect("a1 NULL");
        topic.timeline.after(3600).tick().tick();
        topic.append(1, row("a1", 1)).run(1).expectNothing();
    }

    @Test
    void addedPartitionsAreNoticedByTheFirstBarrierAfterThem() {
        Topic topic = probed(file(LEFT_JOIN));
        topic.partitions = 20;
        topic.stuck.add(15);
        topic.append(15, row("a1", 1), row("b1", 2)).append(2, both(50));
        topic.run(90).expectWatermark(0);
        topic.stuck.clear();
        topic.run(3).expect("a1 b1").expectWatermark(50);
        assertThat(redelivery(topic).partitions()).isEqualTo(20);
    }

    @Test
    void withoutPartitionsTheFixedWindowHolds() {
        Topic topic = topic(file(LEFT_JOIN));
        topic.isKafka = false;
        expectFixedWindow(topic, "the Broker is not a Kafka broker");
    }

    @Test
    void withAnUnorderedTriggerTheFixedWindowHolds() {
        Topic topic = topic(file(LEFT_JOIN));
        topic.isOrdered = false;
        expectFixedWindow(topic, "the Trigger is not ordered");
    }

    @Test
    void withAnotherPartitionerTheFixedWindowHolds() {
        Topic topic = topic(file(LEFT_JOIN));
        topic.partitioner = key -> Math.floorMod(key.hashCode(), 10);
        expectFixedWindow(topic, "the Broker does not choose partitions by partitionkey as Kafka does");
    }

    @Test
    void whereMarksCanNeverBePostedTheFixedWindowHolds() {
        Topic topic = topic(file(LEFT_JOIN));
        topic.takesPosts = false;
        topic.whyUnusable = "another broker";
        expectFixedWindow(topic, "another broker");
    }

    private static void expectFixedWindow(Topic topic, String reason) {
        topic.append(0, row("a1", 0)).append(0, both(50));
        topic.run(59).expectNothing();
        assertThat(redelivery(topic).way()).isEqualTo(Way.WINDOW);
        assertThat(redelivery(topic).reason()).isEqualTo(reason);
        topic.run(5).expect("a1 NULL");
    }

    @Test
    void aTriggerThatIsMadeUnorderedOrOrderedAgainIsNoticed() {
        Topic topic = probed(file(LEFT_JOIN));
        for (boolean isOrdered : List.of(false, true)) {
            topic.isOrdered = isOrdered;
            topic.timeline.after(600);
            topic.append(0, both(isOrdered ? 20 : 10)).run(3);
            assertThat(redelivery(topic).way()).isEqualTo(isOrdered ? Way.MARKS : Way.WINDOW);
        }
        topic.timeline.expectWatermark(20);
    }

    @Test
    void aRefusedMarkThatRanOutOfRetriesIsNotTakenForDisorder() {
        Topic topic = topic(file(LEFT_JOIN)).append(0, both(5));
        topic.run(1);
        int partition = topic.partitioner.applyAsInt(topic.posted.get(0).key());
        assertThat(topic.deliver(topic.queue(partition).remove())).isFalse();
        topic.run(6).expectWatermark(5);
        assertThat(redelivery(topic).way()).isEqualTo(Way.MARKS);
    }

    @Test
    void noMarksAreSentForRowsThatOnlyANewEventCanRelease() {
        Topic topic = probed(file(LEFT_JOIN)).append(1, row("a1", 1));
        topic.run(3);
        topic.posted.clear();
        topic.run(700).expectStateRows(3);
        assertThat(topic.posted).isEmpty();
    }

    @Test
    void aTemporalRowWaitsForAnIdleTablesChangeThatIsStuck() {
        Topic topic = topic(IDLE_TABLE).append(0, snapshot(1, "old", 0), ready(), row("a0", 1));
        topic.run(9).expect("a0 old");
        topic.stuck.add(0);
        topic.append(0, update(1, "new", 20)).append(1, row("a1", 21));
        topic.run(100).expectNothing();
        topic.stuck.clear();
        topic.run(12).expect("a1 new");
    }

    @Test
    void anIdleTableKeepsUpWithASourceThatWasActiveBetweenTwoBarriers() {
        Topic topic = topic(IDLE_TABLE).append(0, update(1, "t1", 0));
        topic.run(3).send(row("a1", 5000)).after(60);
        topic.run(2).expect("a1 t1");
    }

    @Test
    void stateFromOtherTriggersWaitsOutTheirRetriesOnce() {
        Topic topic = new Topic(timeline(file(LEFT_JOIN), Long.MAX_VALUE).tickAt(0));
        topic.append(0, both(50)).run(59);
        assertThat(redelivery(topic).reason()).contains("retries of the earlier Triggers");
        topic.timeline.send(row("a1", 1), row("b1", 2)).expect("a1 b1");
        topic.run(3).expectWatermark(50);
    }

    @Test
    void fullStateRefusesNothingThatMarksLieBehindUntilTheAwaitedSourceFallsSilent() {
        Topic topic = new Topic(timeline(file(LEFT_JOIN), 1)).append(0, both(0));
        topic.timeline.tick();
        topic.append(0, row("a1", 1), row("a2", 2)).append(0, both(50));
        topic.run(3).expect("a1 NULL", "a2 NULL");

        topic.timeline.after(120).send(row("a3", 60));
        topic.run(2).expectRefusal(it -> it.send(row("a4", 61)), Refusal.Reason.STATE_FULL, "over its limit");
    }
}
