package dev.tenon.blackbox.knative;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.blackbox.Json;
import io.cloudevents.CloudEvent;
import io.cloudevents.SpecVersion;
import io.cloudevents.core.builder.CloudEventBuilder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;

/** The events in the folder {@code -Dcloudevents}: those of the CloudEvents project's conformance repository. */
class ConformanceEventsCheck {
    private static final String PIPELINE = """
            name: echo
            sources:
              example:
                columns:
                  world: string
                  ts: {type: timestamp, attribute: time}
                  one: {type: string, attribute: comexampleextension1}
                  two: {type: string, attribute: comexampleextension2}
                  msg: string
                from: {cloudevents: {type: %s}}
            query: SELECT world, ts, one, two, msg FROM example
            to: {cloudevents: {type: echoed}}
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void attributesAreReadAndTheSecondEventIsADuplicate(boolean structured) throws IOException {
        try (Echo echo = new Echo(folder, PIPELINE.formatted("com.example.someevent"))) {
            List<CloudEvent> events = events("v1.yaml", 2);
            echo.send(events.get(0), structured).expectSuccess();
            echo.send(events.get(1), !structured).expectSuccess();
            assertThat(echo.output())
                    .extracting(result -> Json.brief(Echo.data(result), "world", "ts", "one", "two"))
                    .containsExactly("hello 2018-04-05T03:56:24Z value {\"othervalue\": 5}");
            assertThat(echo.send(events("v03.yaml", 1).get(0), structured)
                            .expectStatus(400)
                            .body())
                    .contains("0.3");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anObjectIsARowAndAllOtherDataIsRejectedWhole(boolean structured) throws IOException {
        try (Echo echo = new Echo(folder, PIPELINE.formatted("io.cloudevents.minimum"))) {
            for (CloudEvent event : events("v1_minimum.yaml", 6)) {
                echo.send(event, structured).expectSuccess();
                String sent = new String(event.getData().toBytes(), UTF_8).strip();
                assertThat(echo.output()).singleElement().satisfies(output -> {
                    JsonNode data = Echo.data(output);
                    if (sent.startsWith("{")) {
                        assertThat(data.get("msg").asText()).isEqualTo("Hello, 🌎!");
                    } else {
                        assertThat(output.getType()).isEqualTo("dev.tenon.rejected");
                        assertThat(data.get("id").asText()).isEqualTo(event.getId());
                        assertThat(data.get("raw").asText().strip()).isEqualTo(sent);
                    }
                });
            }
            for (CloudEvent event : events("v03_minimum.yaml", 6)) {
                assertThat(echo.send(event, structured).expectStatus(400).body())
                        .contains("0.3");
            }
        }
    }

    private static List<CloudEvent> events(String file, int count) throws IOException {
        List<CloudEvent> events = new ArrayList<>();
        for (Object document : new Yaml().loadAll(Files.readString(Path.of(System.getProperty("cloudevents"), file)))) {
            JsonNode described = new ObjectMapper().valueToTree(document);
            JsonNode attributes = described.get("ContextAttributes");
            CloudEventBuilder event = CloudEventBuilder.fromSpecVersion(
                            SpecVersion.parse(attributes.get("specversion").asText()))
                    .withId(attributes.get("id").asText())
                    .withType(attributes.get("type").asText())
                    .withSource(URI.create(attributes.get("source").asText()))
                    .withData(described.get("Data").asText().getBytes(UTF_8));
            if (attributes.has("datacontenttype")) {
                event.withDataContentType(attributes.get("datacontenttype").asText());
            }
            if (attributes.has("time")) {
                event.withTime(
                        Instant.ofEpochMilli(attributes.get("time").asLong()).atOffset(ZoneOffset.UTC));
            }
            attributes
                    .path("Extensions")
                    .properties()
                    .forEach(extension -> event.withExtension(
                            extension.getKey(), extension.getValue().asText().strip()));
            events.add(event.build());
        }
        assertThat(events).hasSize(count);
        return events;
    }
}
