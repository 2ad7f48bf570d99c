package dev.tenon.blackbox.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Running;
import dev.tenon.testkit.Await;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class KafkaLimitsTest {
    @Test
    void aBacklogOfLargeRecordsFitsASmallHeapAndOnesPastALimitAreRejected() {
        Topics.BROKER.createTopic("large", 1);
        String large = "{'id':1,'pad':'" + "x".repeat(800_000) + "'}";
        Topics.send("large", 0, null, large + " ".repeat(200_000));
        Topics.send("large", 0, null, "{'id':1e999999999}");
        for (int i = 0; i < 170; i++) {
            Topics.send("large", 0, null, large);
        }
        Topics.flush();
        Path pipeline = Topics.pipeline("""
                name: large
                sources:
                  a: {columns: {id: long}, from: {kafka: {bootstrap: BROKER, topic: large}}}
                query: SELECT id FROM a
                """);

        try (Running run = Command.tenon("run", pipeline)
                .withHeap("128m")
                .env("TENON_MAX_EVENT_BYTES", "900KB")
                .start()) {
            Await.until("the topic is read", () -> run.out().lines().count() >= 170 || !run.isAlive());
            assertThat(run.terminate().expectSuccess().err())
                    .contains("2 rejected", "TENON_MAX_EVENT_BYTES", "TENON_MAX_EXPONENT");
            assertThat(run.out()).hasLineCount(170);
        }
    }

    /** Until Quarkus boots, which it never does for `run`, its log keeps what libraries trace. */
    @Test
    void resultsThatTheBrokerHasTakenAreNotKeptInMemory() {
        int records = 200_000;
        Topics.BROKER.createTopic("plenty", 1);
        String record = "{'pad':'" + "x".repeat(100) + "'}";
        for (int i = 0; i < records; i++) {
            Topics.send("plenty", 0, null, record);
        }
        Topics.flush();
        Path pipeline = Topics.pipeline("""
                name: plenty
                sources:
                  a: {columns: {pad: string}, from: {kafka: {bootstrap: BROKER, topic: plenty}}}
                query: SELECT pad FROM a
                to: {kafka: {bootstrap: BROKER, topic: plenty-out}}
                """);
        Topics.BROKER.createTopic("plenty-out", 1);

        try (Running run = Topics.withRedis("run", pipeline).withHeap("80m").start()) {
            Await.until("the topic is read", () -> Topics.mirrored("tenon-plenty") == records || !run.isAlive());
            assertThat(run.terminate().expectSuccess().err()).contains("200,000 read");
        }
    }
}
