package dev.tenon.tools.knative;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.tools.archive.Desk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.Yaml;

/** {@code knative --schedule}. */
class CronJobTest {
    private static final String KAFKA = "{kafka: {bootstrap: \"${KAFKA}\", topic: orders}}";
    private static final String EVENTS = "to: {cloudevents: {type: order.seen}}";

    private final Desk desk;

    CronJobTest(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    @Test
    void aPipelineThatPostsItsResultsIsACronJobWhoseJobsAreBoundToTheSink() {
        List<JsonNode> resources = resources(print("hourly", KAFKA, EVENTS, "@hourly"));
        assertThat(resources)
                .extracting(each -> each.get("kind").asText())
                .containsExactly("ConfigMap", "SinkBinding", "CronJob");
        JsonNode cronJob = resources.get(2).get("spec");
        assertThat(cronJob.get("schedule").asText()).isEqualTo("@hourly");
        assertThat(cronJob.findValue("args"))
                .extracting(JsonNode::asText)
                .containsExactly("run", "/etc/tenon/pipeline.yaml", "--available-now", "--no-create");
        assertThat(cronJob.findValue("env").findValuesAsText("name"))
                .contains("TENON_REDIS", "KAFKA", "TENON_AWAIT_SINK");
        assertThat(resources.get(1).at("/spec/subject/selector/matchLabels"))
                .isNotEmpty()
                .isEqualTo(cronJob.at("/jobTemplate/metadata/labels"));
    }

    @Test
    void filesOnAClaimNeedNothingOfKnative() {
        String from = "{file: \"/data/in/*.csv\"}";
        String to = "to: {file: /data/out.csv}";
        assertThat(print("a", from, to, "@daily").err()).contains("--data-claim");
        assertThat(print("a", from, "to: {file: /tmp/out.csv}", "@daily --data-claim files")
                        .err())
                .contains("/tmp/out.csv", "under /data");

        List<JsonNode> resources = resources(print("a" + "b".repeat(55), from, to, "@daily --data-claim files"));
        assertThat(resources).extracting(each -> each.get("kind").asText()).containsExactly("ConfigMap", "CronJob");
        assertThat(resources.get(1).findValuesAsText("claimName")).containsExactly("files");
        assertThat(resources.get(1).findValuesAsText("mountPath")).contains("/data");
    }

    @Test
    void whatCannotRunOnAScheduleIsRefused() {
        assertThat(print("a", "{cloudevents: {type: t}}", EVENTS, "@daily").err())
                .contains("orders comes from cloudevents");
        assertThat(print("a", KAFKA, EVENTS, "@daily --tick-period 1m").err()).contains("--tick-period has no meaning");
        Desk.Done rare = print("a", KAFKA, EVENTS, "@yearly");
        assertThat(rare.status()).isEqualTo(2);
        assertThat(rare.err()).contains("up to 366d", "after 90d", "abandon-after: 1098d");
        print("a", KAFKA, EVENTS + "\nabandon-after: 1098d", "@yearly").succeeded();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            * * * * *             | PT1M
            */25 * * * *          | PT25M
            0 9-17 * * MON-fri    | PT64H
            0,30 1,23 * * *       | PT21H30M
            0 0 31 * *            | P61D
            0 0 1 * 1             | P7D
            0 0 29 feb ?          | P1461D
            """)
    void theLongestGapIsWorkedOut(String text, Duration gap) {
        assertThat(CronSchedule.parse(text).longestGap()).isEqualTo(gap);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hourly       | needs a minute
            0 0 * * * *  | needs a minute
            60 * * * *   | the minute cannot be 60
            */0 * * * *  | the minute cannot be */0
            0 5-3 * * *  | the hour cannot be 5-3
            0 0 * foo *  | the month cannot be foo
            0 0 * * 7    | the weekday cannot be 7
            0 0 30 2 *   | never comes
            """)
    void aBadScheduleIsNamed(String text, String message) {
        assertThatThrownBy(() -> CronSchedule.parse(text)).hasMessageContaining(message);
    }

    private Desk.Done print(String name, String from, String to, String schedule) {
        desk.write("p.yaml", """
                name: %s
                sources:
                  orders: {columns: {id: string}, from: %s}
                query: SELECT id FROM orders
                %s
                """.formatted(name, from, to));
        return desk.tenon("knative @p.yaml --image dev.local/tenon:dev --schedule " + schedule.replace("@", "@@"));
    }

    private static List<JsonNode> resources(Desk.Done done) {
        List<JsonNode> resources = new ArrayList<>();
        new Yaml()
                .loadAll(done.succeeded().out())
                .forEach(document -> resources.add(new ObjectMapper().valueToTree(document)));
        Checklist.check(resources);
        return resources;
    }
}
