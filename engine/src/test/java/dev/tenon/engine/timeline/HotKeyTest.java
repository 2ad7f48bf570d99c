package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.change;
import static dev.tenon.engine.timeline.Event.ready;
import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Event.version;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.WITHIN_TEN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.table.TableChange;
import dev.tenon.state.keyed.Tuning;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** However many rows one key has, no commit is large, and a semi join reads only what it needs. */
class HotKeyTest extends OnBothStores {
    private static final int ROWS = 3000;
    private static final String WIDE = "x".repeat(1000);
    private static final String WITH_VALUES = LEFT_JOIN.replace(" FROM", ", a.v FROM");
    private static final String BY_VALUE = " JOIN t ON t.v = a.v";

    /** With room for about a hundred wide rows in a commit. */
    private Timeline small(String file) {
        return timeline(file).tuned(new Tuning(1 << 14, 400_000, 512, 4096, 768, Long.MAX_VALUE));
    }

    private static Stream<Event> wideRows(String source) {
        return IntStream.range(0, ROWS).mapToObj(i -> row(source + i, 0).value(WIDE));
    }

    private static Stream<Event> tableRows(String value) {
        return IntStream.range(0, ROWS)
                .mapToObj(i -> change(version(i, "t" + i, value, 0, i, TableChange.Snapshot.NO)));
    }

    private static void expectPaged(Timeline timeline, int results) {
        assertThat(timeline.news()).hasSize(results).doesNotHaveDuplicates();
        assertThat(timeline.largestCommitBytes).isLessThan(500_000);
    }

    @Test
    void rowsThatFallDueTogetherLeaveInPages() {
        expectPaged(
                small(file(WITH_VALUES)).send(wideRows("a")).crashAndRestart().tickAt(100), ROWS);
    }

    @Test
    void aRowMeetsItsManyPartnersInPagesAndNoneOfThemLeavesUnmatched() {
        Timeline timeline = small(file(WITH_VALUES))
                .send(wideRows("a"))
                .send(row("b1", 1), row("b2", 2))
                .crashAndRestart()
                .send(row("a-more", 0).value(WIDE))
                .tickAt(100);
        assertThat(timeline.taken).map(Timeline::describe).noneMatch(text -> text.contains("NULL x"));
        expectPaged(timeline, 2 * (ROWS + 1));
    }

    @Test
    void aWideRowWithManyShortPartnersIsPagedToo() {
        Timeline timeline =
                small(file(WITH_VALUES)).send(IntStream.range(0, ROWS).mapToObj(i -> row("b" + i, 1)));
        expectPaged(timeline.send(row("a1", 0).value(WIDE)).tick(), ROWS);
    }

    @Test
    void aLookupMeetsManyTableRowsInPages() {
        Timeline timeline = small(file("SELECT a.id AS x, t.id AS y, a.v, a.k FROM a LEFT" + BY_VALUE))
                .send(tableRows(WIDE))
                .send(
                        ready(),
                        row("a1", 0).value(WIDE),
                        row("a2", 0).value(WIDE),
                        row("a3", 0).value("none"))
                .crashAndRestart()
                .tick();
        expectPaged(timeline, 2 * ROWS + 1);
        timeline.expectStateRows(0);
    }

    @Test
    void aSemiJoinReadsFewOfItsPartners() {
        Timeline streams = timeline(file("SELECT a.id FROM a SEMI JOIN b ON b.v <> a.id AND " + WITHIN_TEN))
                .send(wideRows("b"))
                .crashAndRestart();
        Timeline lookup = timeline(file("SELECT a.id FROM a SEMI" + BY_VALUE + " AND t.id <> a.id AND a.k = 1"))
                .send(tableRows(WIDE))
                .send(ready())
                .crashAndRestart();
        for (Timeline timeline : List.of(streams, lookup)) {
            timeline.bytesRead = 0;
            timeline.send(row("a1", 0).value(WIDE)).expect("a1");
            assertThat(timeline.bytesRead).isLessThan(ROWS * WIDE.length() / 20);
        }
    }

    @Test
    void aSemiLookupFindsTheOnePartnerAmongMany() {
        timeline(file("SELECT a.id FROM a SEMI" + BY_VALUE + " AND t.k + 0 > a.k"))
                .send(tableRows("same"))
                .send(ready(), row("a1", 0).key(ROWS - 2L).value("same"))
                .send(row("a2", 0).key((long) ROWS).value("same"))
                .expect("a1");
    }
}
