package dev.tenon.engine.timeline;

import static dev.tenon.engine.timeline.Event.row;
import static dev.tenon.engine.timeline.Queries.LEFT_JOIN;
import static dev.tenon.engine.timeline.Queries.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.pipeline.DeadLetters;
import dev.tenon.state.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DeadLettersTest extends UnshardedAndSharded {
    private static Sink.Delivery refuseAll(List<Output> outputs) {
        return new Sink.Delivery(List.of(), outputs, "it answered 422");
    }

    private static List<String> listed(Timeline timeline) {
        List<String> lines = new ArrayList<>();
        new DeadLetters(timeline.store)
                .forEach(entry -> entry.outputs()
                        .forEach(output -> lines.add(Timeline.describe(output) + ": " + entry.reason())));
        return lines;
    }

    @Test
    void theyAreListedAndSentAgainUnderTheirIds() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        List<String> ids = new ArrayList<>();
        timeline.sink = outputs -> {
            outputs.forEach(output -> ids.add(output.id()));
            return refuseAll(outputs);
        };
        timeline.send(row("a1", 0));
        IntStream.range(0, 70).forEach(i -> timeline.send(row("b" + i, 0)));
        assertThat(listed(timeline)).hasSize(70).contains("a1 b69: it answered 422");

        assertThat(new DeadLetters(timeline.store).resend()).isEqualTo(70);
        timeline.expectStatus(Status::deadLetterCount, 0).tick().expectStatus(Status::deadLetterCount, 70);
        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;
        new DeadLetters(timeline.store).resend();
        timeline.tick().expectStatus(Status::deadLetterCount, 0);
        assertThat(timeline.taken).map(Output::id).containsExactlyInAnyOrderElementsOf(ids.subList(0, 70));
        assertThat(listed(timeline)).isEmpty();
    }

    @Test
    void atTheirLimitEventsAreRefusedUntilTheyAreCleared() {
        Timeline timeline =
                timeline(file(LEFT_JOIN)).with(EngineSettings.from(Map.of("TENON_MAX_DEAD_LETTER_BYTES", "10")));
        timeline.sink = DeadLettersTest::refuseAll;
        timeline.send(row("a1", 0), row("b1", 0))
                .expectRefusal(it -> it.send(row("b2", 0)), Refusal.Reason.SINK_BEHIND, "tenon dead-letters")
                .tick();
        assertThat(timeline.engine.status().refusing()).contains("dead letters", "TENON_MAX_DEAD_LETTER_BYTES");

        assertThat(new DeadLetters(timeline.store).clear()).isOne();
        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;
        timeline.send(row("b2", 0)).tick().expect("a1 b2");
        assertThat(timeline.engine.status().refusing()).isNull();
    }

    @Test
    void everyReplicaSeesWhyOutputWaits() {
        Timeline timeline = timeline(file(LEFT_JOIN));
        timeline.sink = outputs -> new Sink.Delivery(outputs, List.of(), "it answered 401");
        timeline.send(row("a1", 0), row("b1", 0)).crashAndRestart();
        assertThat(timeline.engine.status().sinkTrouble().problem()).isEqualTo("it answered 401");

        timeline.sink = outputs -> Sink.Delivery.ACCEPTED;
        timeline.tick().expect("a1 b1");
        assertThat(timeline.engine.status().sinkTrouble()).isNull();
    }
}
