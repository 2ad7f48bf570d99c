package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.end;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Output;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Joins of two streams. */
class JoinTest extends UnshardedAndSharded {
    @Test
    void anUnmatchedRowLeavesOnlyWhenTheWatermarkIsPastItsLastPartner() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .tickAt(10)
                .expectNothing()
                .crashAndRestart()
                .tickAt(10.000001)
                .expect("a1 NULL");
    }

    @Test
    void aMatchedRowNeverLeavesAgainThoughItsPartnerIsEvictedFirst() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .tick()
                .expectNothing()
                .send(row("b1", 0))
                .expect("a1 b1")
                .tickAt(5)
                .crashAndRestart()
                .tickAt(11)
                .expectNothing();
    }

    @Test
    void aPartnerOneMicrosecondPastTheBoundDoesNotMatch() {
        timeline(file(LEFT_JOIN))
                .send(row("a1", 0))
                .crashAndRestart()
                .send(row("b1", 10), row("b2", 10.000001), row("b3", -0.000001))
                .expect("a1 b1");
    }

    @Test
    void aColdReplicaLosesNoStoredRowWhenItsBatchWidensTheSpanThatIsKept() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(LongStream.range(0, 40).mapToObj(key -> row("a" + key, 0).key(key)))
                .crashAndRestart()
                .send(Stream.concat(
                        Stream.of(row("a-far", 100).key(0L)),
                        LongStream.range(1, 40)
                                .mapToObj(key -> row("b-far" + key, 100).key(key))))
                .expectNothing()
                .send(LongStream.range(0, 40).mapToObj(key -> row("b" + key, 1).key(key)));
        assertThat(timeline.news()).hasSize(40);
    }

    @Test
    void rowsThatAnEarlierJoinLetsGoAreNotLateForTheNext() {
        timeline(file(LEFT_JOIN.replace(" FROM", ", c.id AS z FROM")
                        + " LEFT JOIN c ON c.k = a.k AND c.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND"))
                .send(row("a1", 0), row("c1", 0), row("c2", 50).key(9L))
                .tickAt(5)
                .expectNothing()
                .tickAt(11)
                .expect("a1 NULL c1");
    }

    @Test
    void aResultHasOneIdInWhateverOrderItsRowsCame() {
        String query = "SELECT a.id AS x, b.id AS y, c.id AS z FROM a JOIN b ON " + WITHIN_TEN
                + " JOIN c ON c.k = b.k AND c.ts = b.ts";
        Set<String> ids = new HashSet<>();
        for (String order : List.of("abc", "acb", "bac", "bca", "cab", "cba")) {
            Timeline timeline = timeline(file(query));
            order.chars().forEach(source -> timeline.send(row((char) source + "1", 0)));
            ids.add(timeline.expect("a1 b1 c1").taken.get(0).id());
        }
        assertThat(ids).hasSize(1);
    }

    @Test
    void aNullKeyLeavesAtOnceAndIsNotKept() {
        timeline(file(LEFT_JOIN))
                .send(row("b1", 0).key(null), row("a1", 0).key(null))
                .expect("a1 NULL")
                .expectStateRows(0);
    }

    @Test
    void longKeysKeepEveryDigit() {
        timeline(file(LEFT_JOIN.replace("a.id AS x", "a.k AS x")))
                .send(row("a1", 0).key(9007199254740993L))
                .crashAndRestart()
                .send(row("b1", 0).key(9007199254740992L))
                .expectNothing()
                .send(row("b2", 0).key(9007199254740993L))
                .expect("9007199254740993 b2");
    }

    @Test
    void aLongKeyMatchesAnEqualDecimalOrCastText() {
        timeline(file(LEFT_JOIN).replace("b: {columns: {id: string, k: long", "b: {columns: {id: string, k: decimal"))
                .send(row("b1", 0).key(new BigDecimal("1.00")))
                .crashAndRestart()
                .send(row("a1", 0))
                .expect("a1 b1");
        timeline(file(LEFT_JOIN).replace("b.k = a.k", "CAST(b.v AS BIGINT) = a.k"))
                .send(row("b1", 0).value("1"))
                .crashAndRestart()
                .send(row("a1", 0))
                .expect("a1 b1");
    }

    @Test
    void keysThatAreUsedOnceAreFreed() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(LongStream.range(0, 10_000)
                        .mapToObj(key -> row("a" + key, 0).key(key)))
                .crashAndRestart()
                .tickAt(11)
                .expectStateRows(2);
        assertThat(timeline.news()).hasSize(10_000).doesNotHaveDuplicates();
    }

    @Test
    void oneRowMeetsAHundredThousandPartners() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(IntStream.range(0, 100_000).mapToObj(i -> row("b" + i, 5).onLine(i)))
                .crashAndRestart()
                .send(row("a1", 0));
        assertThat(timeline.taken.stream().map(Output::id).distinct().count()).isEqualTo(100_000);
    }

    @Test
    void aColdProbeOfAHotKeyReadsLittleBesidesItsRange() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(IntStream.range(0, 100_000).mapToObj(i -> row("b" + i, i).onLine(i)))
                .crashAndRestart()
                .send(row("a1", 50_000.5));
        assertThat(timeline.news()).hasSize(10);
        assertThat(timeline.bytesRead)
                .isPositive()
                .isLessThan(timeline.engine.status().stateBytes() / 100);
    }

    @Test
    void aHotKeyFindsEveryRowInRangeHoweverItsRowsWereOrdered() {
        for (int disorder : new int[] {1, 300, 20_000}) {
            Random random = new Random(disorder);
            int[] times = IntStream.range(0, 12_000)
                    .map(i -> i - random.nextInt(disorder))
                    .toArray();
            Timeline timeline = timeline(file(LEFT_JOIN))
                    .send(IntStream.range(0, times.length).mapToObj(i -> row("b" + i, times[i])));
            for (int probe = 0; probe < 40; probe++) {
                int from = times[random.nextInt(times.length)] - 10 * (probe % 2);
                String id = "a" + probe;
                (probe == 20 ? timeline.crashAndRestart() : timeline)
                        .send(row(id, from))
                        .expect(IntStream.range(0, times.length)
                                .filter(i -> times[i] >= from && times[i] <= from + 10)
                                .mapToObj(i -> id + " b" + i)
                                .toArray(String[]::new));
            }
        }
    }

    @Test
    void aColdReplicasFirstEventReadsOneBucketOfALargeBuffer() {
        Timeline timeline = timeline(file(LEFT_JOIN))
                .send(LongStream.range(0, 50_000)
                        .mapToObj(i -> row("b" + i, i / 100.0).key(i).onLine(i)))
                .crashAndRestart()
                .send(row("a1", 70).key(7000L))
                .expect("a1 b7000");
        assertThat(timeline.bytesRead).isPositive().isLessThan(20_000);
    }

    @Test
    void retentionKeepsARowForItsSpanOfWallClockTimeAndHasNoLateRows() {
        timeline(file("SELECT a.id AS x, b.id AS y FROM a LEFT JOIN b ON b.k = a.k", "retention: 1m"))
                .send(row("a1", 900), row("a2", 900).key(2L))
                .after(59)
                .tick()
                .expectNothing()
                .send(row("b1", 0))
                .expect("a1 b1")
                .crashAndRestart()
                .after(1)
                .tick()
                .expect("a2 NULL")
                .expectStateRows(1)
                .after(59)
                .tick()
                .expectStateRows(0)
                .send(row("a3", 0))
                .expectNothing();
    }

    @Test
    void noRetentionRunsOutBeforeTheFilesDo() {
        timeline(file("SELECT a.id AS x, b.id AS y FROM a LEFT JOIN b ON b.k = a.k", "retention: 1s"))
                .send(
                        row("a1", 0).onLine(0),
                        row("a2", 0).key(2L).onLine(1),
                        row("b0", 0).key(3L).onLine(0),
                        end("a"))
                .after(60)
                .tick()
                .expectNothing()
                .send(row("b1", 0).onLine(1), end("b"))
                .expect("a1 b1")
                .tick()
                .expect("a2 NULL")
                .expectStateRows(0);
    }

    @Test
    void rowsAreFoundBehindLargeOnesInTheirChunk() {
        String large = "x".repeat(40_000);
        timeline(Queries.file("SELECT a.id AS x, b.id AS y FROM a JOIN b ON a.v <> b.v AND " + Queries.WITHIN_TEN))
                .send(
                        row("a1", 0).value(large),
                        row("a2", 0).value(large),
                        row("a3", 0).value(large),
                        row("a4", 0).value("small"))
                .send(row("b1", 1).value("other"))
                .expect("a1 b1", "a2 b1", "a3 b1", "a4 b1")
                .crashAndRestart()
                .send(row("b2", 1).value("other"))
                .expect("a1 b2", "a2 b2", "a3 b2", "a4 b2");
    }
}
