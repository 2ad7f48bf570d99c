package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.WindowQueries.BOUNDS;
import static dev.tenon.engine.timeline.WindowQueries.BY_WINDOW;
import static dev.tenon.engine.timeline.WindowQueries.file;
import static dev.tenon.engine.timeline.WindowQueries.over;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.state.Backend;
import dev.tenon.state.keyed.Tuning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Windows give the batch result through disorder, ticks, restarts, shards and commits that fill up at once. */
class WindowBatchTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final Tuning TINY = new Tuning(16, 6_000, 4, 8, 64, Long.MAX_VALUE);
    private static final int ROWS = 400;

    private record Bid(String id, long key, int value, int time) {}

    private record Group(int start, int end, long key) {
        @Override
        public String toString() {
            return start + " " + end + " " + key;
        }
    }

    /** A table function, and the groups that it puts a row into, given all the rows. */
    private record Form(String table, BiFunction<Bid, List<Bid>, Stream<Group>> groups) {
        @Override
        public String toString() {
            return table;
        }
    }

    static Stream<Form> forms() {
        return Stream.of(
                hopping(over("TUMBLE", 200), 200, 200),
                hopping(over("HOP", 20, 50), 20, 50),
                hopping(over("HOP", 30, 20), 30, 20),
                new Form(
                        over("CUMULATE", 20, 100),
                        (bid, all) -> IntStream.rangeClosed(bid.time % 100 / 20 + 1, 5)
                                .mapToObj(step ->
                                        new Group(bid.time / 100 * 100, bid.time / 100 * 100 + step * 20, bid.key))),
                new Form(over("SESSION", "a PARTITION BY k", "ts", 4), (bid, all) -> Stream.of(session(bid, all, 4))));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void aggregates(Form form) {
        // A filter that reads the window's end makes the aggregate take rows that have their windows already.
        for (String filter : List.of("", " WHERE window_end > ts")) {
            check(
                    form,
                    "SELECT " + BOUNDS + ", k, COUNT(*) AS n, MIN(CAST(v AS INT)) AS least, COUNT(DISTINCT v) AS kinds,"
                            + " SUM(DISTINCT CAST(v AS INT)) FILTER (WHERE ts IS NOT NULL) AS total,"
                            + " LISTAGG(v, '-' ORDER BY CAST(v AS INT) DESC) AS listed FROM " + form.table + filter
                            + BY_WINDOW + ", k",
                    bids -> Stream.of("%d %d %d %d %s"
                            .formatted(
                                    bids.size(),
                                    values(bids).min().orElseThrow(),
                                    values(bids).distinct().count(),
                                    values(bids).distinct().sum(),
                                    values(bids)
                                            .boxed()
                                            .sorted(Comparator.reverseOrder())
                                            .map(String::valueOf)
                                            .collect(Collectors.joining("-")))));
        }
    }

    @ParameterizedTest
    @MethodSource("forms")
    void ranks(Form form) {
        String top = "SELECT " + BOUNDS
                + ", k, place, most FROM (SELECT *, %s() OVER (PARTITION BY window_start, window_end, k"
                + " ORDER BY CAST(v AS INT) DIV 50 DESC) AS place, COUNT(*) OVER (PARTITION BY window_start, window_end, k) AS most FROM "
                + form.table + ") WHERE place <= 3";
        check(form, top.formatted("ROW_NUMBER"), bids -> top(bids, IntStream.rangeClosed(1, bids.size())));
        check(
                form,
                top.formatted("RANK"),
                bids -> top(
                        bids, values(bids).map(own -> 1 + (int) above(bids, own).count())));
        check(
                form,
                top.formatted("DENSE_RANK"),
                bids -> top(
                        bids,
                        values(bids)
                                .map(own ->
                                        1 + (int) above(bids, own).distinct().count())));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void rowsJoinedWithTheirWindowsAggregate(Form form) {
        check(
                form,
                "WITH w AS (SELECT *, CAST(v AS INT) AS x FROM " + form.table
                        + ") SELECT secs(w.window_start) AS since,"
                        + " secs(w.window_end) AS until, w.k, w.id FROM w JOIN (SELECT window_start, window_end, k, MAX(x) AS x FROM w"
                        + BY_WINDOW + ", k) m USING (window_start, window_end, k, x)",
                bids -> bids.stream()
                        .filter(bid -> bid.value == values(bids).max().orElseThrow())
                        .map(Bid::id));
    }

    private static void check(Form form, String query, Function<List<Bid>, Stream<String>> resultsOfAGroup) {
        Random random = new Random(SEED + query.hashCode());
        Timeline timeline = Timeline.on(Backend.MEMORY, "shards: " + (1 + random.nextInt(2)) + "\n" + file(query, 3))
                .tuned(TINY);
        List<Bid> bids = new ArrayList<>();
        while (bids.size() < ROWS) {
            List<Event> batch = new ArrayList<>();
            for (int left = 1 + random.nextInt(12); left > 0; left--) {
                Bid bid = new Bid(
                        "a" + bids.size(), random.nextInt(2), random.nextInt(300), bids.size() + random.nextInt(14));
                bids.add(bid);
                batch.add(Event.row(bid.id, bid.time).key(bid.key).value(String.valueOf(bid.value)));
            }
            timeline.send(batch.stream());
            switch (random.nextInt(8)) {
                case 0 -> timeline.crashAndRestart();
                case 1, 2, 3 -> timeline.tick();
                default -> {}
            }
        }
        List<String> results = new ArrayList<>(
                timeline.send(Event.end("a")).tick().expectStateRows(0).news());
        bids.removeIf(bid -> results.remove("late " + bid.id));
        Map<Group, List<Bid>> groups = new HashMap<>();
        for (Bid bid : bids) {
            form.groups
                    .apply(bid, bids)
                    .forEach(group -> groups.computeIfAbsent(group, absent -> new ArrayList<>())
                            .add(bid));
        }
        List<String> expected = new ArrayList<>();
        groups.forEach(
                (group, own) -> resultsOfAGroup.apply(own).forEach(result -> expected.add(group + " " + result)));
        assertThat(bids).hasSizeGreaterThan(ROWS / 2);
        assertThat(results).as("seed %d: %s", SEED, query).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static Form hopping(String table, int slide, int size) {
        return new Form(
                table,
                (bid, all) -> IntStream.rangeClosed(bid.time - size + 1, bid.time)
                        .filter(start -> start % slide == 0)
                        .mapToObj(start -> new Group(start, start + size, bid.key)));
    }

    private static Group session(Bid bid, List<Bid> all, int gap) {
        NavigableSet<Integer> times = new TreeSet<>();
        all.stream().filter(other -> other.key == bid.key).forEach(other -> times.add(other.time));
        int first = bid.time;
        while (times.ceiling(first - gap + 1) < first) {
            first = times.lower(first);
        }
        int last = bid.time;
        while (times.floor(last + gap - 1) > last) {
            last = times.higher(last);
        }
        return new Group(first, last + gap, bid.key);
    }

    private static IntStream values(List<Bid> bids) {
        return bids.stream().mapToInt(Bid::value);
    }

    private static IntStream above(List<Bid> bids, int value) {
        return values(bids).map(other -> other / 50).filter(other -> other > value / 50);
    }

    private static Stream<String> top(List<Bid> bids, IntStream ranks) {
        return ranks.filter(rank -> rank <= 3).mapToObj(rank -> rank + " " + bids.size());
    }
}
