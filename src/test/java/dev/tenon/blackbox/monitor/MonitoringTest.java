package dev.tenon.blackbox.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Reply;
import dev.tenon.blackbox.Running;
import dev.tenon.blackbox.Sink;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plays "A stalled watermark" of docs/operations.md, and looks at it in every way but through a browser. */
class MonitoringTest {
    private static final String TOKEN = "open-sesame";
    private static final String TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b%d-01";
    private static final String PIPELINE = """
            name: paid-orders
            sources:
              orders:
                columns: {order_id: string, amount: decimal, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: order}}
                expect: [{name: positive, check: "amount > 0", otherwise: quarantine}]
              payments:
                columns: {order_id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: payment}}
            query: |
              SELECT o.order_id, p.ts AS paid FROM orders o
              LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' MINUTE
            to: {cloudevents: {type: settled}}
            """;

    private final Instant start = Instant.now().truncatedTo(ChronoUnit.SECONDS).minus(Duration.ofHours(1));

    @TempDir
    Path folder;

    @Test
    void aStalledWatermarkIsSeenExplainedAndEnded() throws IOException {
        Files.writeString(folder.resolve("paid-orders.yaml"), PIPELINE);
        assertThat(tenon("status").run().expectStatus(1).err()).contains("paid-orders has no state in redis://");
        try (Sink sink = Sink.start();
                Replica replica = Replica.start(tenon("serve", "--tick-every", "never")
                        .env("K_SINK", sink.url())
                        .env("TENON_TOKEN", TOKEN))) {
            thePageNeedsNoTokenAndHasNothingFromOutside(replica.awaitReady());
            replica.bearing(TOKEN);
            replica.postBatch(traffic("order", 0, 360)).expectSuccess();
            replica.postBatch(traffic("payment", 0, 90)).expectSuccess();
            assertThat(replica.status("paid-orders").requiredAt("/waiting/0").asText())
                    .contains("which no tick has set yet");
            replica.tick().expectSuccess();

            String stalled = tenon("status").run().expectSuccess().out();
            assertThat(general(stalled).lines())
                    .as(stalled)
                    .containsSubsequence(general(documented()).lines().toList());
            assertThat(sink.take("paid-orders")).hasSize(81 + 3);

            try (Running watch = tenon("status", "--watch", "--json").start()) {
                Await.until("the watch has begun", () -> watch.out().endsWith("\n"));
                assertThat(timeless(Json.parseLines(watch.out()).get(0)))
                        .isEqualTo(timeless(replica.status("paid-orders")));
                replica.postBatch(traffic("payment", 90, 360)).expectSuccess();
                replica.tick().expectSuccess();
                Await.until("the watch sees the stall end", () -> watch.out().contains("\"stalled\":false"));
                assertThat(watch.terminate().expectSuccess().err()).isEmpty();
            }
            JsonNode status = replica.status("paid-orders");
            assertThat(Json.brief(status, "stalled", "results", "unmatched")).isEqualTo("false 354 30");
            assertThat(Json.brief(status.requiredAt("/sources/payments"), "late"))
                    .isEqualTo("0");
            assertThat(status.requiredAt("/cost/processing/perMillionEvents/cpuSeconds")
                            .asDouble())
                    .isPositive();
            assertThat(replica.get("/pipelines/paid-orders/trend").json())
                    .last()
                    .extracting(point -> point.get("results").asInt())
                    .isEqualTo(354);

            sink.take("paid-orders");
            tracesPassAndKeysStayText(replica, sink);
            theMetricsAreThoseOfTheManualAndTheAlerts(replica);
        }
    }

    private static void thePageNeedsNoTokenAndHasNothingFromOutside(Replica replica) throws IOException {
        Reply page = replica.get("/ui").expectStatus(200);
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .startsWith("default-src 'none'");
        Set<String> served = new HashSet<>(Set.of("page.html"));
        Deque<String> texts = new ArrayDeque<>(List.of(page.body()));
        while (!texts.isEmpty()) {
            String text = texts.pop().replace("http://www.w3.org/2000/svg", "");
            assertThat(text).doesNotContain("://", "innerHTML", "insertAdjacentHTML", "@import", "url(");
            for (String part : matches("\"(?:ui|\\.)/(\\w+\\.\\w+)\"", text)) {
                if (served.add(part)) {
                    texts.add(replica.get("/ui/" + part).expectStatus(200).body());
                }
            }
        }
        try (Stream<Path> files =
                Files.list(Project.root().resolve("functions/src/main/resources/dev/tenon/functions/serve/ui"))) {
            assertThat(files.map(file -> file.getFileName().toString())).containsExactlyInAnyOrderElementsOf(served);
        }
        for (String path : List.of(
                "/pipelines/paid-orders",
                "/pipelines/paid-orders/trend",
                "/ui/../pipelines",
                "/ui/other",
                "/q/metrics")) {
            replica.get(path).expectStatus(401);
        }
    }

    private void tracesPassAndKeysStayText(Replica replica, Sink sink) {
        String key = "x\u001b[2J";
        Event order = event("order", "traced", key, 360);
        replica.post(
                        "/",
                        Map.of("Content-Type", "application/cloudevents+json", "traceparent", TRACE.formatted(1)),
                        order.structured().toString())
                .expectSuccess();
        List<Map<String, String>> traces = List.of(
                Map.of("traceparent", TRACE.formatted(2)),
                Map.of("traceparent", TRACE.formatted(2), "ce-traceparent", TRACE.formatted(3)),
                Map.of("traceparent", "not one"));
        for (int i = 0; i < traces.size(); i++) {
            Event payment = event("payment", "traced" + i, key, 360);
            Map<String, String> headers = new HashMap<>(payment.binaryHeaders());
            headers.putAll(traces.get(i));
            replica.post("/", headers, payment.data()).expectSuccess();
            Sink.Received result = sink.await("paid-orders", 1).get(0);
            assertThat(result.headers().get("traceparent"))
                    .isEqualTo(result.attribute("traceparent"))
                    .isEqualTo(TRACE.formatted(List.of(2, 3, 1).get(i)));
        }
        replica.postBatch(IntStream.range(0, 50)
                        .mapToObj(n -> event("payment", "hot" + n, key, 360))
                        .toList())
                .expectSuccess();
        assertThat(tenon("status").run().expectSuccess().out())
                .contains("hottest keys: x\\u001b[2J (")
                .doesNotContain("\u001b");
    }

    private static void theMetricsAreThoseOfTheManualAndTheAlerts(Replica replica) throws IOException {
        JsonNode status = replica.status("paid-orders");
        String metrics = replica.get("/q/metrics").expectStatus(200).body();
        assertThat(metrics)
                .contains(
                        "tenon_join_matches_total{join=\"1\",pipeline=\"paid-orders\"} "
                                + status.requiredAt("/joins/0/matches").asDouble(),
                        "tenon_state_steady_bytes{pipeline=\"paid-orders\"} "
                                + status.requiredAt("/state/steady/bytes").asDouble(),
                        "tenon_expectation_breaches_total{expectation=\"positive\",feed=\"orders\",otherwise=\"quarantine\",pipeline=\"paid-orders\"} 0.0");
        Set<String> names = matches("(?m)^(tenon_\\w+)", metrics);
        assertThat(matches("(tenon_\\w+)", read("docs/monitoring.md"))).containsAll(names);
        assertThat(matches("(tenon_\\w+)", read("examples/prometheus/alerts.yaml")))
                .isNotEmpty()
                .isSubsetOf(names);
    }

    /** One every ten seconds; each tenth order is never paid. */
    private List<Event> traffic(String type, int from, int to) {
        return IntStream.range(from, to)
                .filter(n -> type.equals("order") || n % 10 != 0)
                .mapToObj(n -> event(type, type + n, "o" + n, n))
                .toList();
    }

    private Event event(String type, String id, String order, int step) {
        return Event.of(
                type,
                id,
                Json.object()
                        .put("order_id", order)
                        .put("amount", 20)
                        .put("ts", start.plusSeconds(step * 10L).toString())
                        .toString());
    }

    private Command tenon(String command, String... options) {
        return Command.tenon(
                        command,
                        "paid-orders.yaml",
                        "--redis",
                        RedisServer.shared().url(),
                        List.of(options))
                .in(folder);
    }

    /** The output in the section's console block. */
    private static String documented() throws IOException {
        String section = read("docs/operations.md").split("## A stalled watermark", -1)[1];
        return section.split("```", -1)[1].replaceAll("(?m)^(console|\\$ .*|\\.\\.\\.)\n", "");
    }

    /** Without what the clock decides. */
    private static String general(String output) {
        return output.replaceAll("\\d{4}-\\S+Z", "TIME")
                .replaceAll("(\\d+(ms|[hms]))+(?= behind| ago| +\\d+m?s\\b| +\\d+m\\d| +-)", "SPAN")
                .replaceAll(" +", " ");
    }

    private static JsonNode timeless(JsonNode status) {
        for (String name :
                List.of("at", "watermarkLagSeconds", "lagSeconds", "quietSeconds", "waiting", "reads", "replay")) {
            status.findParents(name).forEach(parent -> ((ObjectNode) parent).remove(name));
        }
        return status;
    }

    private static Set<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private static String read(String file) throws IOException {
        return Files.readString(Project.root().resolve(file));
    }
}
