package dev.tenon.blackbox.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Broker;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Sink;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.KafkaBroker;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Three forms of the shop share one deployment of three roles. Each role is killed in turn while orders come and
 * customers change; then every form must have given the batch's result.
 */
class LiveShopTest {
    private static final long SEED = Long.getLong("shop.seed", 1);
    private static final String POSTGRES = "live-postgres";
    private static final String MYSQL = "live-mysql";
    private static final String MIXED = "live-mixed";
    private static final List<String> PIPELINES = List.of(POSTGRES, MYSQL, MIXED);
    private static final String PIPELINE = """
            name: %s
            sources:
              orders:
                columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
                time: ts
                watermark: 5s
                from: %s
              payments:
                columns: {payment_id: string, order_id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: %s
            tables:
              customers:
                columns: {id: long, name: string, tier: string}
                key: [id]
                from: %s
            query: |
              SELECT o.order_id, o.amount, p.payment_id, c.tier
              FROM orders o
              LEFT JOIN payments p
                ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' MINUTE
              LEFT JOIN customers FOR SYSTEM_TIME AS OF o.ts AS c ON c.id = o.customer_id
            to: %s
            """;

    private record Result(String id, String json) {}

    private static final Map<String, List<Result>> RESULTS = new HashMap<>();
    private static final Map<String, JsonNode> STATUSES = new HashMap<>();
    private static List<String> batch;

    @BeforeAll
    static void tradeThroughACrashOfEachRole() throws IOException {
        try (ShopWorld world = new ShopWorld();
                Sink sink = Sink.start()) {
            List<Path> files = writePipelines();
            try (Replica join = serve("join", files, world, sink);
                    Replica coordinator = serve("coordinator", files, world, sink);
                    Replica cdc = serve("cdc", files, world, sink)) {
                List<Replica> roles = List.of(cdc, join, coordinator);
                try {
                    roles.forEach(Replica::awaitReady);
                    world.postThrough(new Broker(List.of(join)));
                    trade(world, roles, coordinator);
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError(
                            "seed " + SEED + "\n"
                                    + roles.stream()
                                            .map(role -> role.process().err())
                                            .collect(Collectors.joining("\n")),
                            e);
                }
                PIPELINES.forEach(name -> STATUSES.put(name, coordinator.status(name)));
            }
            RESULTS.put(POSTGRES, resultsOnKafka());
            for (String name : List.of(MYSQL, MIXED)) {
                RESULTS.put(
                        name,
                        sink.take(name).stream()
                                .map(event -> new Result(event.id(), event.body()))
                                .toList());
            }
            batch = world.batchResults();
        }
    }

    @Test
    void kafkaJoinedWithPostgresGivesTheBatchResult() {
        expectBatchResult(POSTGRES);
    }

    @Test
    void kafkaJoinedWithMySqlGivesTheBatchResult() {
        expectBatchResult(MYSQL);
    }

    @Test
    void httpKafkaAndPostgresInOnePipelineGiveTheBatchResult() {
        expectBatchResult(MIXED);
    }

    @Test
    void theBatchHasEveryKindOfRow() {
        assertThat(batch)
                .anyMatch(row -> row.matches("o\\d+ \\S+ NULL first \\d+"))
                .anyMatch(row -> row.matches("o\\d+ \\S+ p\\d+ tier \\d+"))
                .anyMatch(row -> row.matches("o\\d+ \\S+ p\\d+ new \\d+"))
                .anyMatch(row -> row.matches("o\\d+ \\S+ p\\d+ NULL"));
    }

    private static void trade(ShopWorld world, List<Replica> roles, Replica coordinator) {
        Shop shop = new Shop(SEED, world);
        shop.open();
        // A result proves that the snapshot is over; a change before that would count as valid for ever.
        awaitEach("has a result", coordinator, status -> status.path("results").asLong() > 0);
        for (Replica role : roles) {
            shop.step();
            shop.step();
            role.kill();
            shop.step();
            shop.step();
            role.restart();
        }
        shop.step();
        Instant end = shop.close();
        world.finishAt(Shop.beyond(end));
        awaitEach(
                "has a watermark past " + end,
                coordinator,
                status -> status.hasNonNull("watermark")
                        && Instant.parse(status.get("watermark").asText()).isAfter(end));
        Await.until("the sinks have all that is due", () -> coordinator.tick().isSuccess());
    }

    private static void awaitEach(String what, Replica replica, Predicate<JsonNode> holds) {
        for (String name : PIPELINES) {
            try {
                Await.until(name + " " + what, () -> holds.test(replica.status(name)));
            } catch (AssertionError e) {
                throw new AssertionError(replica.status(name).toPrettyString(), e);
            }
        }
    }

    private static void expectBatchResult(String pipeline) {
        JsonNode status = STATUSES.get(pipeline);
        for (JsonNode source : status.required("sources")) {
            assertThat(Json.brief(source, "late", "rejected"))
                    .as("late and rejected; seed %s, %s", SEED, status)
                    .isEqualTo("0 0");
        }
        // A result that is sent again must be the same in its id and its data.
        List<Result> distinct = RESULTS.get(pipeline).stream().distinct().toList();
        assertThat(distinct).extracting(Result::id).doesNotHaveDuplicates();
        assertThat(distinct)
                .as("seed %s, %s", SEED, status)
                .extracting(result -> Json.brief(Json.parse(result.json()), "order_id", "amount", "payment_id", "tier"))
                .containsExactlyInAnyOrderElementsOf(batch);
    }

    private static List<Path> writePipelines() throws IOException {
        String postgres = "{postgres: {url: \"${POSTGRES}\", table: public.customers}}";
        String mysql = "{mysql: {url: \"${MYSQL}\", table: customers}}";
        String settled = "{cloudevents: {type: shop.order.settled}}";
        Path folder = Scratch.folder("live");
        return List.of(
                write(folder, POSTGRES, topic(ShopWorld.ORDERS), postgres, topic(ShopWorld.RESULTS)),
                write(folder, MYSQL, topic(ShopWorld.ORDERS), mysql, settled),
                write(folder, MIXED, "{cloudevents: {type: %s}}".formatted(ShopWorld.ORDER_PLACED), postgres, settled));
    }

    private static Path write(Path folder, String name, String orders, String customers, String to) throws IOException {
        return Files.writeString(
                folder.resolve(name + ".yaml"),
                PIPELINE.formatted(name, orders, topic(ShopWorld.PAYMENTS), customers, to));
    }

    private static String topic(String name) {
        return "{kafka: {bootstrap: \"${KAFKA}\", topic: %s}}".formatted(name);
    }

    private static Replica serve(String role, List<Path> files, ShopWorld world, Sink sink) {
        Command serve = Command.tenon(
                "serve", files, "--role", role, "--redis", RedisServer.shared().url());
        world.environment().forEach(serve::env);
        return Replica.start(serve.env("K_SINK", sink.url()));
    }

    private static List<Result> resultsOnKafka() {
        TopicPartition partition = new TopicPartition(ShopWorld.RESULTS, 0);
        List<Result> results = new ArrayList<>();
        try (var consumer = KafkaBroker.shared().consumer(Map.of("auto.offset.reset", "earliest"))) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            Await.until("the results are read", () -> {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    results.add(new Result(
                            new String(record.headers().lastHeader("ce_id").value(), UTF_8), record.value()));
                }
                return consumer.position(partition) >= end;
            });
        }
        return results;
    }
}
