package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.update;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static dev.tenon.engine.timeline.Queries.file;
import static dev.tenon.state.ManualClock.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tenon.core.plan.Side;
import dev.tenon.engine.measure.Cost;
import dev.tenon.engine.measure.Report;
import dev.tenon.state.Backend;
import dev.tenon.state.ForwardingStore;
import dev.tenon.state.ManualClock;
import dev.tenon.state.Store;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What commits measure, and a report makes of it. */
class ReportTest extends UnshardedAndSharded {
    @Test
    void eachJoinCountsItsOwnMatchesWhateverCameUnmatchedBefore() {
        Timeline timeline = timeline(
                        file("SELECT a.id AS x FROM a LEFT JOIN b ON " + WITHIN_TEN + " LEFT JOIN t ON t.k = a.k"))
                .send(update(1, "gold", 0), update(2, "basic", 0), ready())
                .send(
                        row("a1", 0),
                        row("a2", 0).key(2L),
                        row("a3", 0).key(3L),
                        row("a4", 0).key(null))
                .send(row("b1", 1), row("b2", 2), row("b2", 2), Event.end("a"), Event.end("b"))
                .tick()
                .crashAndRestart();

        assertThat(timeline.engine.report().joins())
                .map(join -> tuple(
                        join.rows(Side.LEFT),
                        join.rows(Side.RIGHT),
                        join.matches(),
                        join.unmatched(),
                        join.matchRate().orElseThrow()))
                .containsExactly(tuple(4L, 2L, 2L, 3L, 0.4), tuple(5L, 0L, 3L, 2L, 0.6));
    }

    @ParameterizedTest
    @CsvSource({"JOIN, 2, 0, 0.5", "LEFT SEMI JOIN, 1, 0, 0.25", "LEFT ANTI JOIN, 1, 3, 0.25", "RIGHT JOIN, 2, 0, 1"})
    void theMatchRateOfEachTypeOfJoin(String type, long matches, long unmatched, double rate) {
        Report.JoinFigures join = timeline(file("SELECT a.id AS x FROM a " + type + " b ON " + WITHIN_TEN))
                .send(LongStream.rangeClosed(1, 4)
                        .mapToObj(key -> row("a" + key, 0).key(key)))
                .send(row("b1", 1), row("b2", 2), Event.end("a"), Event.end("b"))
                .tick()
                .engine
                .report()
                .joins()
                .get(0);

        assertThat(List.of(join.matches(), join.unmatched())).containsExactly(matches, unmatched);
        assertThat(join.matchRate()).hasValue(rate);
    }

    @Test
    void theForecastIsTheSizeThatTheStateComesTo() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        assertThat(timeline.send(row("a-first", 0)).engine.report().steady()).isEmpty();
        long whileFilling = steadyRows(timeline.send(traffic("a", 0, 3)).tick());
        timeline.send(traffic("a", 3, 40)).tick().expectStateRows(801);
        long whileStalled = steadyRows(timeline);

        long steady = timeline.send(row("b1", 40))
                .tick()
                .engine
                .status()
                .kept()
                .get(0)
                .rows();

        assertThat(steady).isEqualTo(201);
        assertThat(List.of(whileFilling, whileStalled, steadyRows(timeline)))
                .allSatisfy(rows -> assertThat(rows).isCloseTo(steady, withinPercentage(5)));
    }

    @Test
    void theAdviceNamesTheLeastWatermarksThatWouldHaveKeptTheRows() {
        Timeline timeline = timeline(file(LEFT_JOIN)).send(traffic("a", 50, 99.85));
        timeline.tickAt(100).send(row("a-a-little", 97), row("a-more", 88.5));
        timeline.send(row("a-much", 100 - 3601)).crashAndRestart().expectCounts("a", 998, 0, 3, 0);

        List<Report.Advice> advice = timeline.engine.report().feeds().get("a").advice();

        assertThat(advice)
                .map(each -> tuple(each.watermarkMicros() / SECOND, each.kept()))
                .containsExactly(tuple(0L, 998 / 1001.0), tuple(12L, 1000 / 1001.0), tuple(7200L, 1.0));
        assertThat(advice.get(1).stateGrowth().orElseThrow())
                .as("22 seconds of rows for 10")
                .isCloseTo(1.2, within(0.01));
    }

    @Test
    void aPartitionThatIsBehindAndARowInAnOpenWindowAreNoDisorder() {
        String window =
                "SELECT a.id AS x FROM a JOIN b ON a.k = b.k AND TUMBLE(a.ts, INTERVAL '1' HOUR) = TUMBLE(b.ts, INTERVAL '1' HOUR)";
        Timeline partitions = timeline(file(LEFT_JOIN))
                .send(row("a1", 900).inPartition("p0", 0), row("a2", 0).inPartition("p1", 0));
        Timeline windows = timeline(file(window)).tickAt(900).send(row("a1", 0));

        assertThat(List.of(partitions, windows))
                .map(timeline -> timeline.engine
                        .report()
                        .feeds()
                        .get("a")
                        .keptByWatermark()
                        .get(0L))
                .containsExactly(2L, 2L);
    }

    @Test
    void hotKeysAreExactAtFirstAndStandOutOfASampleLater() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(row("a1", 0), row("a2", 0), row("b1", 0), row("a3", 0).key(2L));
        assertThat(hotKeys(timeline)).containsExactly(new Report.HotKey("1", 0.75));

        timeline.send(LongStream.range(10, 6000)
                .mapToObj(n -> row("a" + n, 0).key(n % 4 == 0 ? -4L : n % 10 == 1 ? -10L : n)));

        assertThat(hotKeys(timeline)).map(Report.HotKey::key).containsExactly("-4", "-10");
        assertThat(hotKeys(timeline).get(0).share()).isCloseTo(0.25, within(0.06));
    }

    @Test
    void theLatestLateAndRejectedRowsAreKeptFewAndShort() {
        Timeline timeline = timeline(file(LEFT_JOIN)).tickAt(100);
        for (int n = 1; n <= 12; n++) {
            timeline.after(1).send(row("a" + n, n));
        }
        timeline.after(1)
                .send(
                        row("b-long", 0).value("é".repeat(9000)),
                        row("b-timeless", 0).time(null));

        Report report = timeline.crashAndRestart().engine.report();

        assertThat(report.late())
                .map(Report.Dropped::id)
                .containsExactly("b-long", "a12", "a11", "a10", "a9", "a8", "a7", "a6", "a5", "a4");
        assertThat(report.late().get(0).text())
                .startsWith("{\"id\":\"b-long\",\"k\":1,\"v\":\"éé")
                .hasSize(503);
        assertThat(report.late().get(1))
                .isEqualTo(new Report.Dropped(
                        ManualClock.START + 12 * SECOND,
                        "a",
                        "a12",
                        "behind the watermark 2020-01-01T00:01:40Z",
                        "{\"id\":\"a12\",\"k\":1,\"v\":null,\"ts\":\"2020-01-01T00:00:12Z\"}"));
        assertThat(report.rejected())
                .singleElement()
                .satisfies(row -> assertThat(row.reason()).startsWith("ts is missing"));
    }

    @Test
    void theTrendHasEachPeriodsTotalsAndForgetsAfterHalfAnHour() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .after(1)
                .send(row("a2", 0).key(2L));
        timeline.after(10).send(row("b1", 0)).after(5);

        assertThat(timeline.engine.trend())
                .map(point -> tuple((point.atMicros() - ManualClock.START) / SECOND, point.received(), point.results()))
                .containsExactly(tuple(0L, 2L, 0L), tuple(5L, 2L, 0L), tuple(10L, 3L, 1L), tuple(15L, 3L, 1L));
        assertThat(timeline.after(7200).engine.trend()).hasSize(361).allMatch(point -> point.received() == 3);
    }

    @Test
    void neitherReportsNorQuietTicksCommitAndReadsAreCountedApart() {
        Timeline timeline = timeline(file(LEFT_JOIN)).tickAt(0).tick();
        Report before = timeline.engine.report();
        timeline.failAfterCommits(0).after(10).tick().engine.trend();
        Report quiet = timeline.engine.report();
        assertThat(quiet.processing()).isEqualTo(before.processing());
        assertThat(quiet.allReads().commands()).isGreaterThan(before.allReads().commands());

        Cost reads = timeline.engine.report().allReads();
        Report later = timeline.failAfterCommits(99)
                .send(row("a1", 1))
                .crashAndRestart()
                .engine
                .report();

        assertThat(later.reads())
                .usingRecursiveComparison()
                .ignoringFields("cpuMicros")
                .isEqualTo(reads);
        assertThat(later.reads().cpuMicros())
                .isGreaterThanOrEqualTo(reads.cpuMicros())
                .isPositive();
        assertThat(later.processing().commands())
                .isGreaterThan(before.processing().commands());
    }

    @Test
    void theCostHasEveryCallButTheLastCommit() {
        AtomicLong calls = new AtomicLong();
        ManualClock clock = new ManualClock();
        String name = Backend.freshName();
        Store counted = new ForwardingStore(backend.open(name, clock)) {
            @Override
            protected <T> T call(Supplier<T> call) {
                calls.incrementAndGet();
                return call.get();
            }
        };
        Timeline timeline = new Timeline(name, counted, clock, file(LEFT_JOIN, "shards: " + shards))
                .send(row("a1", 0), row("b1", 0))
                .tick()
                .send(row("a2", 1).key(2L));
        long made = calls.get();

        Cost cost = timeline.engine.report().processing();

        assertThat(cost.commands()).isEqualTo(made - 1);
        assertThat(cost.bytesSent()).isPositive();
    }

    /** Twenty rows a second, each with a key of its own. */
    private static Stream<Event> traffic(String source, double from, double to) {
        return LongStream.range(Math.round(from * 20), Math.round(to * 20))
                .mapToObj(n -> row(source + n, n / 20.0).key(100 + n));
    }

    private static long steadyRows(Timeline timeline) {
        return timeline.engine.report().joins().get(0).steady().get(Side.LEFT).rows();
    }

    private static List<Report.HotKey> hotKeys(Timeline timeline) {
        return timeline.engine.report().joins().get(0).hotKeys();
    }
}
