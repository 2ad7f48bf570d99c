package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Sink;
import dev.tenon.state.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What keeps the answer to a single event quick. */
class SingleEventsTest {
    private static final int ROWS = 4000;

    private final Timeline timeline = Timeline.on(Backend.MEMORY, Queries.file(Queries.LEFT_JOIN));
    private final List<Integer> batches = new ArrayList<>();

    @Test
    void aTickAmongRequestsSweepsInShortCommits() {
        tickAfterARequest(0, 0);

        assertThat(batches).hasSizeGreaterThan(5).allMatch(outputs -> outputs < ROWS / 5);
    }

    @Test
    void theCommitsGrowWhileASlowSinkHoldsThem() {
        tickAfterARequest(0, 400_000);

        assertThat(batches).hasSize(2);
    }

    @Test
    void aTickWithNoRequestsAboutSweepsInOne() {
        tickAfterARequest(1, 0);

        assertThat(batches).containsExactly(ROWS);
    }

    @Test
    void anEventRewritesLessWhereEventsComeSingly() {
        Timeline batched = Timeline.on(Backend.MEMORY, Queries.file(Queries.LEFT_JOIN));
        batched.send(IntStream.range(0, ROWS / 2).mapToObj(SingleEventsTest::order));
        IntStream.range(0, ROWS / 2).forEach(key -> timeline.send(order(key)));

        assertThat(bytesForMore(timeline)).isLessThan(bytesForMore(batched) * 2 / 3);
    }

    private static long bytesForMore(Timeline timeline) {
        long before = timeline.bytesWritten;
        IntStream.range(ROWS / 2, ROWS).forEach(key -> timeline.send(order(key)));
        return timeline.bytesWritten - before;
    }

    private void tickAfterARequest(long pauseSeconds, long sinkMicros) {
        timeline.send(IntStream.range(0, ROWS).mapToObj(SingleEventsTest::order))
                .send(row("a-last", 100).key(-1L), row("b-last", 100).key(-2L));
        timeline.sink = outputs -> {
            batches.add(outputs.size());
            timeline.clock.sleep(sinkMicros);
            request();
            return Sink.Delivery.ACCEPTED;
        };
        request();
        timeline.after(pauseSeconds).tick();

        assertThat(timeline.news())
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, ROWS)
                        .mapToObj(key -> "a" + key + " NULL")
                        .toList());
    }

    private void request() {
        timeline.engine.submit(List.of()).join();
    }

    private static Event order(int key) {
        return row("a" + key, 0).key((long) key);
    }
}
