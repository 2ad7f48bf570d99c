package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.heartbeat;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.LOOKUP;
import static dev.tenon.engine.timeline.Queries.TEMPORAL;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.engine.timeline.Queries.idleAfter;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.time.Times;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Problem;
import dev.tenon.engine.Sink;
import dev.tenon.engine.WakeSchedule;
import dev.tenon.state.Backend;
import dev.tenon.state.ManualClock;
import dev.tenon.state.header.Alarms;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** When a pipeline with no process next needs one, and when the time without one counts. */
@ParameterizedClass
@ValueSource(ints = {1, 3})
class SleepTest {
    private static final long NEVER = -1;
    private static final String IDLE = idleAfter("5m", file(LEFT_JOIN));
    private static final String NO_BOUND = "SELECT a.id AS x, b.id AS y FROM a LEFT JOIN b ON b.k = a.k";

    @Parameter
    int shards;

    @Test
    void withNoRowsOrNoIdleNothingIsDue() {
        expectDueIn(timeline(IDLE).tick(), NEVER);
        expectDueIn(timeline(file(LEFT_JOIN)).send(row("a1", 0), row("b1", 5)).tick(), NEVER);
        expectDueIn(timeline(file(LOOKUP)).send(row("a1", 0)).tick(), NEVER);
        expectDueIn(timeline(file(LOOKUP)).send(ready(), row("a1", 0)).tick(), NEVER);
    }

    @Test
    void aRowIsDueWhenIdleReachesIt() {
        Timeline timeline = timeline(IDLE).send(row("a1", 0)).tick();
        expectDueIn(timeline, 310);
        expectDueIn(timeline.after(310).tick().expectNothing(), 0);
        expectDueIn(timeline.after(1).tick().expect("a1 NULL"), NEVER);
    }

    @Test
    void aWindowsRowIsDueAtItsEnd() {
        String query = NO_BOUND + " AND TUMBLE(a.ts, INTERVAL '1' HOUR) = TUMBLE(b.ts, INTERVAL '1' HOUR)";
        expectDueIn(timeline(idleAfter("5m", file(query))).send(row("a1", 600)).tick(), 3300);
    }

    @Test
    void aTimerIsDueByTheWatermarkOrForRetentionByTheClock() {
        String window = "SELECT COUNT(*) AS n FROM a GROUP BY a.k, TUMBLE(a.ts, INTERVAL '1' HOUR)";
        Timeline timeline =
                timeline(idleAfter("5m", file(window))).send(row("a1", 600)).tick();
        expectDueIn(timeline, 3300);
        expectDueIn(timeline.after(3300).tick().expect("1"), NEVER);

        String first = "SELECT a.id FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY a.k ORDER BY a.ts) = 1";
        Timeline remembering = timeline(file(first, "retention: 1h"))
                .send(row("a1", 0), row("a2", 10))
                .tick()
                .expect("a1");
        expectDueIn(remembering, 3600);
    }

    @Test
    void anIdleSourceThatWillKeepUpWithAnotherMakesItsRowsDueSooner() {
        Timeline timeline = timeline(file(LEFT_JOIN).replaceFirst("watermark: 0s", "watermark: 0s, idle: 5m"))
                .send(row("a1", 0), row("b1", 9000).key(2L))
                .tick();
        expectDueIn(timeline, 300);
        timeline.after(300).tick().expect("a1 NULL");
    }

    @Test
    void aTemporalJoinsRowIsDueWhenItsTableGetsThere() {
        Timeline timeline = timeline(file(TEMPORAL).replace("key: [k]", "key: [k], idle: 1m"))
                .send(ready(), heartbeat(0), row("a1", 100))
                .tick();
        expectDueIn(timeline, 160);
        expectDueIn(timeline.send(heartbeat(101)).tick().expect("a1 NULL"), NEVER);
    }

    @Test
    void rowsThatWaitForATableWhichAnotherProcessReadsKeepThePodUp() {
        String topic = "key: [k], from: topic";
        Timeline timeline = timeline(file(TEMPORAL).replace("key: [k]", topic));
        expectDueIn(timeline.tick(), NEVER);
        expectDueIn(timeline.send(row("a1", 0)).tick(), 0);
    }

    @Test
    void aRedeliveryWindowIsWaitedOutAwake() {
        Timeline timeline =
                withWindow(timeline(file(LEFT_JOIN))).send(row("a1", 0)).tickAt(100);
        expectDueIn(timeline, 0);
        expectDueIn(timeline.after(30).tick().expect("a1 NULL"), NEVER);
    }

    @Test
    void outputThatWaitsIsDue() {
        Timeline timeline = timeline(file(LOOKUP));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "busy");
        expectDueIn(timeline.send(ready(), row("a1", 0)), 0);
    }

    @Test
    void retentionAndTtlsAreLeftToThePingWhileTheyAreFurtherOffThanIt() {
        Timeline timeline =
                timeline(file(NO_BOUND, "retention: 2d")).send(row("a1", 0)).tick();
        expectDueIn(timeline, NEVER);
        expectDueIn(timeline.after(100_000).crashAndRestart().tick(), 72_800);
        expectDueIn(
                timeline(file(LEFT_JOIN, "abandon-after: 3h"))
                        .send(row("a1", 0))
                        .tick(),
                3600);
    }

    @Test
    void timeAsleepCountsOnceAnAlarmHasComeOnTime() {
        Timeline timeline = timeline(IDLE).send(row("a1", 0)).tick();
        Alarms.Alarm alarm = send(timeline, 8);
        timeline.after(480).crashAndRestart().tick().expectNothing();
        assertThat(wakeSchedule(timeline).needsProof()).isTrue();
        ring(timeline, alarm).tick().expectWatermark(180).expect("a1 NULL");
        timeline.after(5).tick().tick().expectWatermark(185);
    }

    @Test
    void timeAsleepDoesNotCountAfterALateAlarm() {
        Timeline timeline = timeline(IDLE).send(row("a1", 0)).tick();
        Alarms.Alarm alarm = send(timeline, 8);
        ring(timeline.after(1200).crashAndRestart(), alarm).tick().expectNothing();
        timeline.send(row("b1", 1)).expect("a1 b1");
    }

    @Test
    void aRetryThatIsStillUnderWayAfterAnAlarmIsNotLate() {
        Timeline timeline = withWindow(timeline(IDLE)).send(row("a1", 0)).tick();
        Alarms.Alarm alarm = send(timeline, 8);
        ring(timeline.after(480).crashAndRestart(), alarm).tick().after(29).tick();
        timeline.expectNothing().send(row("b1", 1)).expect("a1 b1");
    }

    @Test
    void silenceIsReportedThoughThePipelineSleptThroughIt() {
        Timeline timeline = timeline(
                        file(LOOKUP).replace("watermark: 0s", "watermark: 0s, expect: [{name: alive, freshness: 9m}]"))
                .send(ready(), row("a1", 0))
                .tick()
                .expect("a1 NULL");
        expectDueIn(timeline, 540);
        Alarms.Alarm alarm = send(timeline, 8);
        ring(timeline.after(480).crashAndRestart(), alarm).tick().expectNothing();
        expectDueIn(timeline.after(61).tick().expect("unmet alive"), NEVER);
    }

    @Test
    void aReadersTicksCountTimeForPostedEventsOnlyWhileTheJoinTicks() {
        Timeline timeline = timeline(IDLE.replace("idle: 5m", "idle: 5m, from: {cloudevents: {type: e}}"));
        timeline.engine.onlyReads();
        timeline.send(row("a1", 0)).tick().after(3600).tick().expectNothing();
        timeline.newReplica().lease(Lease.COORDINATOR).hold(Duration.ofHours(1));
        timeline.after(311).tick().expect("a1 NULL");
    }

    @Test
    void theCoordinatorsLeaseDoesNotPassForAReaderOfADatabase() {
        String database = "key: [k], from: database";
        Timeline timeline = timeline(file(LOOKUP).replace("key: [k]", database));
        timeline.engine.lease(Lease.COORDINATOR).hold(Duration.ofHours(1));
        assertThat(timeline.engine.status().problems())
                .map(Problem::toString)
                .anyMatch(problem -> problem.contains("no process reads the database"));
    }

    private Timeline timeline(String file) {
        return Timeline.on(Backend.MEMORY, "shards: " + shards + "\n" + file);
    }

    private static Timeline withWindow(Timeline timeline) {
        return timeline.with(Settings.of(Duration.ofSeconds(30), Duration.ZERO, Long.MAX_VALUE, Long.MAX_VALUE));
    }

    private static Alarms.Alarm send(Timeline timeline, long minutes) {
        return timeline.engine.changeAlarms(alarms -> {
            Alarms.Alarm alarm = alarms.begin(Duration.ofMinutes(minutes)).orElseThrow();
            alarms.sent(alarm, true);
            return alarm;
        });
    }

    private static Timeline ring(Timeline timeline, Alarms.Alarm alarm) {
        return timeline.engine.changeAlarms(alarms -> {
            alarms.rang(alarm);
            return timeline;
        });
    }

    private static WakeSchedule wakeSchedule(Timeline timeline) {
        return timeline.engine.wakeSchedule(Duration.ofDays(1));
    }

    private static void expectDueIn(Timeline timeline, long seconds) {
        WakeSchedule wakeSchedule = wakeSchedule(timeline);
        long micros = wakeSchedule.dueMicros() - wakeSchedule.nowMicros();
        assertThat(wakeSchedule.dueMicros() == Times.END ? NEVER : micros / ManualClock.SECOND)
                .isEqualTo(seconds);
    }
}
