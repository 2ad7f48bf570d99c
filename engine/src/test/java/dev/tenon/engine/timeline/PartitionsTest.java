package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.Backlog;
import dev.tenon.engine.EngineSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each partition of a source holds its watermark back. */
class PartitionsTest extends OnBothStores {
    private final Topic topic = new Topic();

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void oneThatLagsHoldsItUntilItHasBeenQuietForAMinuteAndAnEmptyOneNever(int shards) {
        Timeline timeline = watching(timeline(file(LEFT_JOIN, "shards: " + shards)))
                .send(produced("fast", 50), produced("slow", 10), row("b1", 40).key(0L))
                .tick()
                .expectWatermark(10);
        assertThat(timeline.engine.status().waitingFor()).isEqualTo("a");

        timeline.after(59).send(produced("fast", 51), produced("slow", 11)).tick();
        watching(timeline.crashAndRestart()).after(59).tick().expectWatermark(11);
        timeline.after(1).tick().expectWatermark(40).expectCounts("a", 4, 0, 0, 0);
        assertThat(timeline.engine.status().waitingFor()).isEqualTo("b");
    }

    @Test
    void oneWithUnreadRecordsHoldsItHoweverQuietItIs() {
        Timeline timeline = watching(timeline(Queries.idleAfter("1m", file(LEFT_JOIN))))
                .send(produced("fast", 50), produced("slow", 10), row("b1", 40));
        Event unread = produced("slow", 12);
        timeline.tick().after(600).tick().expectWatermark(10).send(unread).expectCounts("a", 3, 0, 0, 0);
    }

    @Test
    void oneThatWasQuietAtTheStartHoldsNothingUntilItGrows() {
        topic.quietAtStart.put("slow", 1L);
        watching(timeline(file(LEFT_JOIN)))
                .send(produced("fast", 50), produced("slow", 10), row("b1", 900))
                .tick()
                .expectWatermark(50)
                .send(produced("fast", 70), produced("slow", 55))
                .tick()
                .expectWatermark(55);
    }

    @Test
    void oldTimestampsDoNotMakeANewReplicaPassOneThatIsActive() {
        Timeline timeline = watching(timeline(file(LEFT_JOIN)))
                .send(produced("fast", 50), produced("slow", 10), row("b1", 900))
                .tick()
                .send(produced("slow", 11));
        topic.quietAtStart.putAll(topic.ends);
        watching(timeline.crashAndRestart()).tick().expectWatermark(11);
    }

    @Test
    void timeInWhichTheBrokersDoNotAnswerIsNotQuiet() {
        Timeline timeline = watching(timeline(file(LEFT_JOIN)))
                .send(produced("fast", 50), produced("slow", 10), row("b1", 900))
                .tick();
        topic.answers = false;
        timeline.after(600).tick();
        topic.answers = true;
        timeline.after(59).tick().expectWatermark(10).after(1).tick().expectWatermark(50);
    }

    @Test
    void oneWhoseOnlyKeyIsFullStillMovesOn() {
        watching(timeline(file(LEFT_JOIN)).with(EngineSettings.from(Map.of("TENON_MAX_KEY_ROWS", "1"))))
                .send(produced("fast", 50).key(2L), produced("slow", 10), row("b1", 900))
                .send(produced("slow", 30))
                .tick()
                .expectWatermark(30)
                .send(produced("slow", 31))
                .expectCounts("a", 3, 0, 0, 1);
    }

    private Timeline watching(Timeline timeline) {
        timeline.engine.watch(timeline.engine.pipeline().sources().get(0), topic);
        return timeline;
    }

    private Event.StreamRow produced(String partition, int second) {
        return row("a" + second, second).inPartition(partition, topic.ends.merge(partition, 1L, Long::sum) - 1);
    }

    private static final class Topic implements Backlog {
        final Map<String, Long> ends = new HashMap<>(Map.of("empty", 0L));
        final Map<String, Long> quietAtStart = new HashMap<>();
        boolean answers = true;

        @Override
        public Optional<Map<String, Long>> endOffsets() {
            return answers ? Optional.of(ends) : Optional.empty();
        }

        @Override
        public Duration quietAfter() {
            return Duration.ofMinutes(1);
        }

        @Override
        public boolean wasQuietAtStart(String split, long end) {
            return end <= quietAtStart.getOrDefault(split, 0L);
        }
    }
}
