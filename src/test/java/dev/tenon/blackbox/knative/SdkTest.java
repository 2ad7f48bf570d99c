package dev.tenon.blackbox.knative;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Json;
import io.cloudevents.CloudEvent;
import io.cloudevents.SpecVersion;
import io.cloudevents.core.builder.CloudEventBuilder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The CloudEvents Java SDK, which Knative's Kafka broker is built on, at both ends. */
class SdkTest {
    private static final String PIPELINE = """
            name: echo
            sources:
              orders:
                columns:
                  id: {type: string, attribute: id}
                  subject: {type: string, attribute: subject}
                  ts: {type: timestamp, attribute: time}
                  attempt: {type: long, attribute: attempt}
                  amount: decimal
                  note: string
                time: ts
                from: {cloudevents: {type: order, source: "urn:shop"}}
            query: SELECT id, subject, ts, attempt, amount, note FROM orders
            to: {cloudevents: {type: echoed}}
            """;
    private static final String DATA = "{\"amount\": 12345678901234567890.10, \"note\": \"crème 🌎\"}";

    @Test
    void eachReadsTheOthersEvents(@TempDir Path folder) throws IOException {
        try (Echo echo = new Echo(folder, PIPELINE)) {
            for (boolean structured : List.of(false, true)) {
                // The SDK sends data of any type but JSON as data_base64.
                for (String type : List.of("application/json", "application/octet-stream")) {
                    String id = "100% " + type + " " + structured;
                    CloudEvent sent =
                            order(id).withData(type, DATA.getBytes(UTF_8)).build();
                    echo.send(sent, structured).expectSuccess();
                    echo.send(sent, !structured).expectSuccess();
                    assertThat(echo.output())
                            .as("one result, in whichever mode its event comes again")
                            .singleElement()
                            .satisfies(result -> {
                                isOurs(result, "echoed");
                                assertThat(Json.brief(
                                                Echo.data(result), "id", "subject", "ts", "attempt", "amount", "note"))
                                        .isEqualTo(
                                                id
                                                        + " a b/c 2025-03-01T09:00:00.123456Z 3 12345678901234567890.10 crème 🌎");
                            });
                }
                echo.send(
                                order("bad" + structured)
                                        .withData("text/plain", "naïve".getBytes(UTF_8))
                                        .build(),
                                structured)
                        .expectSuccess();
                assertThat(echo.output()).singleElement().satisfies(report -> {
                    isOurs(report, "dev.tenon.rejected");
                    assertThat(Echo.data(report).get("raw").asText()).isEqualTo("naïve");
                });
            }
        }
    }

    private static CloudEventBuilder order(String id) {
        return CloudEventBuilder.v1()
                .withId(id)
                .withSource(URI.create("urn:shop"))
                .withType("order")
                .withSubject("a b/c")
                .withTime(OffsetDateTime.parse("2025-03-01T10:00:00.123456+01:00"))
                .withExtension("attempt", 3);
    }

    private static void isOurs(CloudEvent event, String type) {
        assertThat(event.getSpecVersion()).isEqualTo(SpecVersion.V1);
        assertThat(event.getType()).isEqualTo(type);
        assertThat(event.getSource()).hasToString("/tenon/echo");
        assertThat(event.getId()).matches("[!-~&&[^%]]+");
        assertThat(event.getDataContentType()).isEqualTo("application/json");
        assertThat(event.getExtension("team")).isEqualTo("shop");
    }
}
