package dev.tenon.blackbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code tenon serve}, over HTTP. Starting a server is slow, so each test tells a longer story. */
class ServeTest {
    private static final String PIPELINE = """
            name: shop
            sources:
              orders:
                columns: {id: {type: string, attribute: id}, team: {type: string, attribute: team}, customer: long, amount: decimal}
                from: {cloudevents: {type: order, source: /shop}}
            tables:
              customers:
                columns: {id: long, tier: string}
                key: [id]
                from: {file: {path: customers.csv}}
            query: SELECT o.id, o.team, o.amount, c.tier FROM orders o LEFT JOIN customers c ON c.id = o.customer
            to: {cloudevents: {type: settled}}
            """;

    @TempDir
    Path folder;

    @BeforeEach
    void writeFiles() throws IOException {
        Files.writeString(folder.resolve("shop.yaml"), PIPELINE);
        Files.writeString(folder.resolve("customers.csv"), "id,tier\n1,gold\n2,basic\n3,basic\n");
    }

    @Test
    void everyModeIsTakenAndEveryRefusalSaysWhy() {
        try (Sink sink = Sink.start();
                Replica replica = Replica.start(serve("--ephemeral", "--max-event-size", "100KB")
                        .env("K_SINK", sink.url())
                        .env("K_CE_OVERRIDES", "{\"extensions\":{\"region\":\"zürich\"}}"))) {
            replica.awaitReady();
            everyModeKeepsDigitsAndIds(replica, sink);
            refusalsSayWhy(replica);
            outputWaitsForASinkThatIsDown(replica, sink);

            JsonNode orders = replica.status("shop").requiredAt("/sources/orders");
            assertThat(Json.brief(orders, "received", "accepted", "duplicate", "late", "rejected"))
                    .isEqualTo("10 8 1 0 1");
            assertThat(replica.get("/pipelines")
                            .json()
                            .requiredAt("/0/outbox/setAside")
                            .asLong())
                    .isOne();
            assertThat(replica.get("/q/metrics").body())
                    .contains("tenon_results_total{pipeline=\"shop\"} 8.0", "tenon_up{pipeline=\"shop\"} 1.0");
            assertThat(replica.process().terminate().expectSuccess().err()).contains("will not outlive");
        }
    }

    private static void everyModeKeepsDigitsAndIds(Replica replica, Sink sink) {
        String digits = "12345678901234567890.10";
        String data = "{\"customer\":1,\"amount\":" + digits + "}";
        assertThat(replica.post("/", headers("a%20b", "Ce-Team", "100%"), data)
                        .expectSuccess()
                        .body())
                .isEmpty();
        replica.postStructured(new Event("order", "/shop", "a%20b", data)).expectSuccess();
        replica.postStructured(new Event("order", "/shop", "s", data)).expectSuccess();
        replica.postBatch(List.of(new Event("order", "/shop", "b1", data), new Event("order", "/shop", "b2", data)))
                .expectSuccess();
        replica.post(
                        "/",
                        headers("form", "Content-Type", "application/x-www-form-urlencoded"),
                        data + " ".repeat(20_000))
                .expectSuccess();
        replica.post("/", headers("empty"), "").expectSuccess();
        replica.post(Event.of("dev.knative.sources.ping", "ping", "")).expectSuccess();

        List<Sink.Received> sent = sink.take("shop");
        assertThat(sent)
                .hasSize(6)
                .allSatisfy(event -> assertThat(event.headers()).containsEntry("ce-region", "z%C3%BCrich"));
        assertThat(sent.stream().filter(event -> event.type().equals("settled")))
                .allSatisfy(event -> assertThat(event.body()).contains(digits))
                .map(event -> Json.brief(event.data(), "id", "team", "tier"))
                .containsExactlyInAnyOrder(
                        "a b 100% gold", "s NULL gold", "b1 NULL gold", "b2 NULL gold", "form NULL gold");
        assertThat(sent.stream().filter(event -> event.type().equals("dev.tenon.rejected")))
                .map(event -> Json.brief(event.data(), "source", "id"))
                .containsExactly("orders empty");
    }

    private static void refusalsSayWhy(Replica replica) {
        assertThat(replica.post("/", Map.of(), "{}").expectStatus(400).body()).startsWith("not a CloudEvent");
        assertThat(replica.post("/", headers("x", "ce-specversion", "9"), "{}")
                        .expectStatus(400)
                        .body())
                .contains("specversion");
        assertThat(replica.post("/", Map.of("Content-Type", "application/cloudevents+json"), "{")
                        .expectStatus(400)
                        .body())
                .contains("not valid JSON");
        assertThat(replica.post(Event.of("odrer", "x", "{}")).expectStatus(400).body())
                .contains("odrer", "are order");
        assertThat(replica.post(new Event("order", "/other", "x", "{}"))
                        .expectStatus(400)
                        .body())
                .contains("/other", "/shop");
        replica.postBatch(List.of(order("not-committed", 1), Event.of("odrer", "x", "{}")))
                .expectStatus(400);
        assertThat(replica.post("/", headers("big"), " ".repeat(103_000))
                        .expectStatus(413)
                        .body())
                .contains("--max-event-size");
        replica.post("/join", headers("x"), "{}").expectStatus(404);
        replica.get("/coordinate").expectStatus(404);
        replica.get("/pipelines/other").expectStatus(404);
        replica.get("/pipelines/other/why?key=1").expectStatus(404);
        assertThat(replica.get("/pipelines/shop/why").expectStatus(400).body()).contains("?key=VALUE");
        assertThat(replica.get("/pipelines/shop/why?key=tier%3Dgold")
                        .expectStatus(400)
                        .body())
                .contains("customer, amount");
        JsonNode why = replica.get("/pipelines/shop/why?key=1%20x").json();
        assertThat(why.required("key").asText()).isEqualTo("1 x");
        assertThat(why.requiredAt("/story/0").asText()).isEqualTo("No row of orders was found with customer '1 x'.");
    }

    private static void outputWaitsForASinkThatIsDown(Replica replica, Sink sink) {
        sink.answer(event -> event.body().contains("poison") ? 422 : 429);
        replica.postBatch(List.of(order("w1", 1), order("poison", 1), order("w2", 2)))
                .expectSuccess();
        Await.until("the sink has answered", () -> sink.refusals() >= 3);
        sink.answer(202);
        replica.tick().expectSuccess();

        assertThat(sink.take("shop"))
                .map(event -> Json.brief(event.data(), "id"))
                .containsExactlyInAnyOrder("w1", "w2");
    }

    @Test
    void aTokenGuardsAllButHealthAndUnderKnativeOutputWaitsForItsBinding() {
        try (Replica replica = Replica.start(
                serve("--host", "127.0.0.1").env("TENON_TOKEN", "hunter2").env("K_SERVICE", "shop"))) {
            replica.awaitReady().get("/q/health").expectSuccess();
            for (String path : List.of(
                    "/pipelines",
                    "/pipelines/shop",
                    "/pipelines/shop/why?key=1",
                    "/q/metrics",
                    "/q/health/../metrics")) {
                replica.get(path).expectStatus(401);
            }
            replica.tick().expectStatus(401);
            replica.post("/", headers("o1", "Authorization", "Bearer hunter"), "{}")
                    .expectStatus(401);
            replica.post("/", headers("o1", "Authorization", "Bearer hunter2"), "{}")
                    .expectSuccess();

            Reply tick = replica.post(
                            "/", headers("t", "Authorization", "Bearer hunter2", "ce-type", "dev.tenon.tick"), "")
                    .expectStatus(503);
            assertThat(tick.body()).contains("K_SINK is not set");
            assertThat(replica.process().out()).isEmpty();
            assertThat(replica.process().err()).doesNotContain("hunter2");
        }
    }

    @Test
    void anOpenAddressOrARedisThatForgetsIsRefusedWithTheOptionThatAcceptsIt() {
        assertThat(serve("--host", "0.0.0.0", "--port", "0")
                        .run()
                        .expectStatus(2)
                        .err())
                .contains("TENON_TOKEN", "--no-auth");
        try (RedisServer redis = RedisServer.start("--appendonly", "no")) {
            assertThat(serve("--redis", redis.url(), "--port", "0")
                            .run()
                            .expectStatus(1)
                            .err())
                    .contains("appendonly", "--ephemeral");
        }
    }

    @Test
    void aServerWaitsForRedisAndAnEditedTableFileTakesEffect() throws IOException {
        Files.writeString(folder.resolve("shop.yaml"), PIPELINE.replace("{cloudevents: {type: settled}}", "console"));
        try (RedisServer redis = RedisServer.start()) {
            redis.kill();
            try (Replica replica = Replica.start(serve("--redis", redis.url()))) {
                Await.until(
                        "it listens",
                        () -> replica.process().err().contains("serving")
                                || !replica.process().isAlive());
                replica.get("/q/health/live").expectSuccess();
                replica.get("/q/health/ready").expectStatus(503);
                assertThat(replica.post(order("o1", 1))
                                .expectStatus(503)
                                .headers()
                                .firstValue("Retry-After"))
                        .isPresent();

                redis.restart();
                replica.awaitReady().post(order("o1", 1)).expectSuccess();
                assertThat(replica.process().terminate().expectSuccess().brief("id", "tier"))
                        .containsExactly("o1 gold");

                Files.writeString(folder.resolve("customers.csv"), "id,tier\n3,basic\n1,lead\n4,new\n");
                replica.restart();
                replica.postBatch(List.of(order("o2", 1), order("o3", 2), order("o4", 3), order("o5", 4)))
                        .expectSuccess();
                Outcome edited = replica.process().terminate().expectSuccess();
                assertThat(edited.brief("id", "tier"))
                        .containsExactlyInAnyOrder("o2 lead", "o3 NULL", "o4 basic", "o5 new");
                assertThat(edited.err()).contains("customers.csv has changed").doesNotContain("late");
            }
            stateThatDoesNotFitIsRefusedUntilItIsDropped(redis);
        }
    }

    private void stateThatDoesNotFitIsRefusedUntilItIsDropped(RedisServer redis) throws IOException {
        Files.writeString(folder.resolve("shop.yaml"), PIPELINE.replace("key: [id]", "key: [tier]"));
        assertThat(serve("--redis", redis.url(), "--port", "0")
                        .run()
                        .expectStatus(1)
                        .err())
                .contains("shop");

        Command drop = Command.tenon("drop", "shop.yaml")
                .env("TENON_REDIS", redis.url())
                .in(folder);
        assertThat(drop.run().expectStatus(2).err()).contains("--yes");
        assertThat(Command.tenon("drop", "shop", "--redis", redis.url(), "--yes", "--dry-run")
                        .run()
                        .expectSuccess()
                        .out())
                .contains("drop removes");
        assertThat(redis.cli("DBSIZE")).isNotEqualTo("0");
        String answer = drop.with("--yes", "--json").run().expectSuccess().out();
        assertThat(Json.brief(Json.parse(answer), "pipeline", "hasState", "dropped"))
                .isEqualTo("shop true true");
        assertThat(redis.cli("DBSIZE")).isEqualTo("0");

        redis.cli("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1gb");
        assertThat(serve("--redis", redis.url(), "--port", "0")
                        .run()
                        .expectStatus(1)
                        .err())
                .contains("noeviction");
    }

    @Test
    void aCoordinatorTakesTicksAlone() {
        try (Replica replica = Replica.start(serve("--role", "coordinator"))) {
            replica.awaitReady().tick().expectSuccess();

            assertThat(replica.post(order("o1", 1)).expectStatus(400).body()).contains("--role coordinator");
            assertThat(serve("--port", replica.port()).run().expectStatus(1).err())
                    .contains("cannot listen");
        }
    }

    private Command serve(Object... options) {
        return Command.tenon("serve", "shop.yaml", "--tick-every", "never")
                .with(options)
                .in(folder);
    }

    private static Event order(String id, int customer) {
        return new Event("order", "/shop", id, "{\"customer\":" + customer + "}");
    }

    /** An order's headers, with no Content-Type, and with further names and values. */
    private static Map<String, String> headers(String id, String... more) {
        Map<String, String> headers =
                new HashMap<>(Map.of("ce-specversion", "1.0", "ce-type", "order", "ce-source", "/shop", "ce-id", id));
        for (int i = 0; i < more.length; i += 2) {
            headers.put(more[i], more[i + 1]);
        }
        return headers;
    }
}
