package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Status;
import dev.tenon.engine.change.Journal;
import dev.tenon.engine.pipeline.StateAccess;
import dev.tenon.state.Refusal;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExpectationsTest extends UnshardedAndSharded {
    private static final Refusal.Reason PAUSED = Refusal.Reason.PAUSED;
    private static final String GOOD = "name: good, check: \"v <> 'bad'\"";

    /** The left join, with settings for the source a. */
    static String onA(String settings) {
        return file(LEFT_JOIN).replaceFirst("watermark: 0s", "watermark: 0s, " + settings);
    }

    private Timeline expecting(String rule) {
        return timeline(onA("expect: [{" + rule + "}]"));
    }

    private static long violations(Status status) {
        return status.expectations().get(0).violations();
    }

    @Test
    void aWarningCountsOnceAndTheRowJoins() {
        expecting(GOOD + ", otherwise: warn")
                .send(row("b1", 0), row("a1", 0).value("bad"), row("a2", 0).value("fine"))
                .expect("unmet good", "a1 b1", "a2 b1")
                .send(row("a1", 0).value("bad"))
                .expectNothing()
                .expectStatus(ExpectationsTest::violations, 1);
    }

    @Test
    void aQuarantinedRowIsRejectedByNameAndMovesNoWatermark() {
        Timeline timeline = expecting(GOOD + ", otherwise: quarantine")
                .send(
                        row("b1", 50),
                        row("a1", 50).value("bad"),
                        row("a2", 50),
                        row("a3", 1).value("fine"))
                .expect("rejected a1", "rejected a2")
                .tick()
                .expectWatermark(1)
                .expectCounts("a", 1, 0, 0, 2);
        assertThat(timeline.taken)
                .map(output -> new String(output.json(), UTF_8))
                .anyMatch(json -> json.contains("the expectation good of a is not met: v <> 'bad' is false"))
                .anyMatch(json -> json.contains("is NULL"));
    }

    @Test
    void aFailureStopsBeforeTheRowAndResumingLosesNothing() {
        Event[] lines = {
            row("a1", 0).value("ok").onLine(0),
            row("a2", 0).value("bad").onLine(1),
            row("a3", 0).value("ok").onLine(2)
        };
        for (boolean accept : new boolean[] {false, true}) {
            Timeline timeline = expecting(GOOD + ", otherwise: fail")
                    .send(row("b1", 0))
                    .expectRefusal(it -> it.send(lines), PAUSED, "good", "in row file:1", "tenon resume")
                    .crashAndRestart()
                    .expectRefusal(Timeline::tick, PAUSED, "good")
                    .expect("a1 b1", "unmet good")
                    .expectRefusal(it -> it.send(row("b2", 0)), PAUSED, "good")
                    .expectCounts("a", 1, 0, 0, 0);
            assertThat(timeline.engine.status().stopped()).contains("good");
            timeline.resume(accept)
                    .send(lines)
                    .expect(accept ? "a2 b1" : "rejected file:1", "a3 b1")
                    .expectStatus(ExpectationsTest::violations, 1)
                    .expectRefusal(it -> it.send(row("a4", 0).value("bad")), PAUSED, "good");
            assertThat(new StateAccess(timeline.store).history())
                    .map(Journal.Entry::kind)
                    .contains("stop", "resume");
        }
    }

    @Test
    void theRowsBeforeAStopAreJoinedWhateverTheirKeys() {
        Timeline timeline = expecting(GOOD + ", otherwise: fail")
                .send(LongStream.range(0, 12).mapToObj(key -> row("b" + key, 0).key(key)));
        Stream<Event> lines = LongStream.rangeClosed(0, 12)
                .mapToObj(key -> row("a" + key, 0)
                        .key(key)
                        .value(key < 12 ? "ok" : "bad")
                        .onLine(key));
        timeline.expectRefusal(it -> it.send(lines), PAUSED, "good")
                .expect(Stream.concat(
                                Stream.of("unmet good"),
                                LongStream.range(0, 12).mapToObj(key -> "a" + key + " b" + key))
                        .toArray(String[]::new));
    }

    @Test
    void theRowsBeforeAStopSeeTheTableChangesBeforeThem() {
        String file = file(Queries.LOOKUP).replace("0s}", "0s, expect: [{" + GOOD + ", otherwise: fail}]}");
        Stream<Event> changes = LongStream.range(0, 12).mapToObj(key -> Event.update(key, "t" + key, 1));
        Stream<Event> lines = LongStream.rangeClosed(0, 12)
                .mapToObj(key -> row("a" + key, 0)
                        .key(key)
                        .value(key < 12 ? "ok" : "bad")
                        .onLine(key));
        timeline(file)
                .send(Event.ready())
                .tick()
                .expectRefusal(it -> it.send(Stream.concat(changes, lines)), PAUSED, "good")
                .expect(Stream.concat(
                                Stream.of("unmet good"),
                                LongStream.range(0, 12).mapToObj(key -> "a" + key + " t" + key))
                        .toArray(String[]::new));
    }

    @Test
    void aPauseNeitherExpiresRowsNorCountsAsIdleness() {
        Timeline timeline = timeline(
                        Queries.idleAfter("5s", onA("expect: [{" + GOOD + ", otherwise: fail}]")) + "abandon-after: 1h")
                .send(row("a1", 0).value("ok"), row("b0", 0).key(2L))
                .tick()
                .expectRefusal(it -> it.send(row("a2", 0).value("bad")), PAUSED, "good");
        for (int hours = 0; hours < 5; hours++) {
            timeline.after(3000).expectRefusal(Timeline::tick, PAUSED, "good");
        }
        timeline.resume(false).tick().expectWatermark(0).send(row("b1", 0)).expect("unmet good", "a1 b1");
    }

    @Test
    void resultsThatBreakARuleAreQuarantined() {
        timeline(file(LEFT_JOIN, "expect: [{name: paid, check: y IS NOT NULL, otherwise: quarantine}]"))
                .send(row("a1", 0), row("b1", 0), row("a2", 0).key(2L), end("a"), end("b"))
                .expect("a1 b1")
                .tick()
                .expectStatus(Status::results, 1)
                .expectStatus(ExpectationsTest::violations, 1);
    }

    @Test
    void eachResultOfASweepThatFailsNeedsItsOwnResume() {
        timeline(file(LEFT_JOIN, "expect: [{name: paid, check: y IS NOT NULL, otherwise: fail}]"))
                .send(row("a1", 0), row("a2", 0), end("a"), end("b"))
                .expectRefusal(Timeline::tick, PAUSED, "paid of the results")
                .resume(true)
                .expectRefusal(Timeline::tick, PAUSED, "paid of the results")
                .resume(true)
                .tick()
                .expect("unmet paid", "unmet paid", "a1 NULL", "a2 NULL");
    }

    @Test
    void aNullRateIsJudgedAtTheEndOfEachSpanAndOfTheInput() {
        expecting("name: filled, null-rate: {column: v, max: 50%}, over: 1m")
                .send(row("a1", 0), row("a2", 0).value("x"))
                .tick()
                .after(60)
                .tick()
                .expectNothing()
                .send(row("a3", 0), row("a4", 0), row("a5", 0).value("x"))
                .after(59)
                .tick()
                .expectNothing()
                .after(1)
                .tick()
                .expect("unmet filled")
                .send(row("a6", 0), end("a"))
                .tick()
                .expect("unmet filled");
    }

    @Test
    void silenceIsReportedOnceForEachSpell() {
        Timeline timeline =
                expecting("name: alive, freshness: 10s").send(row("a1", 0)).tick();
        timeline.after(10)
                .tick()
                .expectNothing()
                .after(1)
                .tick()
                .expect("unmet alive")
                .after(60)
                .tick()
                .expectNothing();
        assertThat(timeline.engine.status().expectations().get(0).isFailing()).isTrue();
        timeline.send(row("a2", 0)).tick().after(600).crashAndRestart().tick().expectNothing();
        assertThat(timeline.engine.status().expectations().get(0).isFailing()).isFalse();
        timeline.after(11).tick().expect("unmet alive");
    }

    @Test
    void tooFewAndTooManyRowsAreReported() {
        expecting("name: usual, volume: {min: 1, max: 2}, over: 1m")
                .tick()
                .send(row("a1", 0), row("a2", 0))
                .after(60)
                .tick()
                .expectNothing()
                .after(60)
                .tick()
                .expect("unmet usual")
                .send(row("a3", 0), row("a4", 0), row("a5", 0))
                .after(60)
                .tick()
                .expect("unmet usual");
    }

    @Test
    void aLagThatStopsThePipelineLeavesItTimeToCatchUp() {
        Timeline timeline = expecting("name: current, lag: 1m, otherwise: fail")
                .send(row("a1", 0))
                .tick();
        timeline.after(61)
                .expectRefusal(Timeline::tick, PAUSED, "behind the clock")
                .resume(false)
                .tick()
                .after(61)
                .send(row("a2", 0).time(timeline.clock.nowMicros()))
                .tick()
                .expect("unmet current");
    }
}
