package dev.tenon.blackbox.knative;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Running;
import dev.tenon.blackbox.Sink;
import dev.tenon.blackbox.knative.Eventing.Fault;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shop example, deployed from its manifests behind a broker that behaves as Knative's does. */
class KnativeTest {
    private final String name = "shop-" + UUID.randomUUID().toString().substring(0, 8);
    private final String join = name + "-join";
    private final String coordinator = name + "-coordinator";
    private final Cluster cluster = new Cluster();
    private final Eventing eventing = new Eventing(cluster);
    private final Sink ingress = Sink.start();
    private final Shop shop = new Shop();
    private final Map<String, Sink.Received> output = new HashMap<>();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        eventing.close();
        cluster.close();
        ingress.close();
    }

    @Test
    void everyProcessMayStopBetweenEvents() throws IOException {
        deploy("", "--retries", "1", "--backoff", "100ms", "--timeout", "1s");
        List<Message> events = new ArrayList<>(List.of(
                shop.payment("o1", 12),
                shop.order("o2", 1, 20),
                shop.snapshotRow(1, "silver", true),
                shop.order("o1", 1, 10),
                shop.update(1, "gold", 15)));
        events.add(events.get(1));
        events.addAll(shop.close());
        for (Message event : events) {
            eventing.publish(event, List.of()).join();
            cluster.scaleToZero();
        }
        Await.until("results wait for a sink", () -> tickAlone() == 503);

        cluster.brokerIsAt(ingress.url());
        assertThat(tickAlone()).isEqualTo(204);
        assertThat(results())
                .containsExactlyInAnyOrder("o1 p0 silver", "o2 NULL gold")
                .hasSameElementsAs(shop.batchResult());
    }

    @Test
    void disorderRetriesStrayTicksAndTwoRevisionsGiveTheBatchResult() throws IOException {
        long seed = Long.getLong("seed", new Random().nextLong());
        Random random = new Random(seed);
        String[] delivery = {"--retries", "4", "--backoff", "100ms", "--timeout", "3s"};
        deploy("", delivery);
        List<Replica> unbound = List.of(cluster.scaleUp(join), cluster.scaleUp(coordinator));
        cluster.brokerIsAt(ingress.url());
        deploy("# the second revision\n", delivery);
        List<Replica> bound = List.of(cluster.scaleUp(join), cluster.scaleUp(coordinator));
        Stream.concat(unbound.stream(), bound.stream()).forEach(Replica::awaitReady);
        ingress.answer(event -> random.nextInt(10) == 0 ? 503 : 202);

        Random schedule = new Random(seed);
        List<CompletableFuture<?>> pending = new ArrayList<>();
        ExecutorService pings = Executors.newCachedThreadPool();
        for (Message event : day(schedule)) {
            List<Fault> faults = Stream.generate(() -> schedule.nextBoolean() ? Fault.REQUEST_LOST : Fault.REPLY_LOST)
                    .limit(schedule.nextInt(4) == 0 ? 1 + schedule.nextInt(2) : 0)
                    .toList();
            pending.add(eventing.publish(event, faults));
            // Mostly none, and now and then three at once.
            for (int tick = schedule.nextInt(8) == 0 ? 3 : 0; tick > 0; tick--) {
                pending.add(CompletableFuture.supplyAsync(eventing::ping, pings));
            }
            Eventing.pause(Duration.ofMillis(40));
        }
        pings.shutdown();
        unbound.forEach(cluster::stop);
        pending.forEach(CompletableFuture::join);

        // The last retry of one more order comes after the day has closed, and after a tick.
        Message straggler = shop.order("straggler", 1, 400);
        CompletableFuture<Void> retried = eventing.publish(straggler, Collections.nCopies(4, Fault.REQUEST_LOST));
        shop.close().forEach(event -> eventing.publish(event, List.of()).join());
        eventing.ping();
        retried.join();

        Await.until("the watermark passes the day; seed " + seed, () -> {
            Eventing.pause(Duration.ofMillis(500));
            return eventing.ping() == 204 && status().get("watermark").asText().startsWith("2025-03-01T23:59");
        });
        Await.until("a tick sends all that is left", () -> eventing.ping() == 204);
        assertThat(cluster.pods(name + "-dead-letters")).as("seed %d", seed).isEmpty();
        assertThat(results()).as("seed %d", seed).containsExactlyInAnyOrderElementsOf(shop.batchResult());
        assertThat(status().findValues("duplicate")).anyMatch(count -> count.asInt() > 0);
    }

    @Test
    void anEventThatOutlastsItsRetriesIsLoggedAndCanBePostedAgain() throws IOException {
        deploy("", "--retries", "1", "--backoff", "100ms");
        List<Fault> outage = List.of(Fault.REQUEST_LOST, Fault.REQUEST_LOST);
        eventing.publish(shop.order("o 100%", 1, 0), outage).join();
        eventing.publish(Message.record("payments", 1, "k", "not\njson"), outage)
                .join();
        Replica log = cluster.pods(name + "-dead-letters").get(0);
        List<String> lines = log.process().out().lines().toList();
        assertThat(lines)
                .extracting(line -> Json.brief(Json.parse(line), "id", "knativeerrorcode"))
                .containsExactly("o 100% 502", "partition:0/offset:1 502");
        assertThat(lines.get(0)).contains("\"amount\": 9.90");

        cluster.brokerIsAt(ingress.url());
        Replica pod = cluster.scaleUp(join).awaitReady();
        lines.forEach(line -> pod.post("/", Map.of("Content-Type", "application/cloudevents+json"), line)
                .expectSuccess());
        assertThat(status().at("/sources/orders/accepted").asInt()).isOne();
        assertThat(ingress.await(name, 1).get(0).data().get("raw").asText()).isEqualTo("not\njson");

        // A tombstone is taken, and another topic's record goes to no Trigger.
        eventing.publish(Message.record("payments", 2, "k", ""), List.of()).join();
        assertThat(log.process().out()).hasLineCount(2);
        assertThat(eventing.matching(Message.record("refunds", 1, "k", "{}").attributes()))
                .isEmpty();
        pod.get("/pipelines/" + name).expectStatus(403);
        cluster.scaleToZero();

        Command.tenon("drop", name, "--redis", RedisServer.shared().url(), "--yes")
                .run()
                .expectSuccess();
        Running orphan = cluster.scaleUp(join).process();

        assertThat(orphan.finish().expectStatus(1).err()).contains("has no state", "tenon create");
    }

    /** The example, with its payments from a KafkaSource. */
    private void deploy(String comment, String... options) throws IOException {
        String example = Files.readString(Project.root().resolve("examples/shop/events.yaml"));
        String pipeline = comment
                + example.replace("name: shop", "name: " + name)
                        .replace("idle: 3s", "idle: 5m")
                        .replace(
                                "type: shop.payment.received",
                                "type: %s, source: '%spayments'".formatted(Message.KAFKA_TYPE, Message.KAFKA_SOURCE));
        cluster.apply(
                Files.writeString(folder.resolve("shop.yaml"), pipeline),
                Stream.concat(Stream.of(options), Stream.of("--create", "--unordered"))
                        .toList());
    }

    /** The pods show it to nobody, since they have no token. */
    private JsonNode status() {
        return Json.parse(Command.tenon(
                        "status",
                        folder.resolve("shop.yaml"),
                        "--json",
                        "--redis",
                        RedisServer.shared().url())
                .run()
                .expectSuccess()
                .out());
    }

    private int tickAlone() {
        int status = eventing.ping();
        assertThat(cluster.pods(join)).as("a tick wakes no join pod").isEmpty();
        cluster.scaleToZero();
        return status;
    }

    /** In the order of their times, which are minutes apart: whatever is overtaken is far behind its watermark. */
    private List<Message> day(Random random) {
        List<Message> events = new ArrayList<>();
        for (int customer = 1; customer <= 5; customer++) {
            events.add(shop.snapshotRow(customer, "basic", customer == 5));
        }
        for (int minute = 0; minute < 300; minute += 5) {
            events.add(shop.order("o" + minute, 1 + random.nextInt(6), minute));
            events.add(shop.payment("o" + (minute - 5 * random.nextInt(9)), minute));
            if (random.nextInt(6) == 0) {
                events.add(shop.update(1 + random.nextInt(6), random.nextInt(4) == 0 ? null : "tier" + minute, minute));
            }
        }
        return events;
    }

    /** One for each id; anything but a result fails. */
    private List<String> results() {
        for (Sink.Received event : ingress.take(name)) {
            assertThat(event.type()).as(event.body()).isEqualTo("shop.order.settled");
            assertThat(eventing.matching(Map.of("type", event.type(), "source", event.attribute("source"))))
                    .isEmpty();
            assertThat(output.computeIfAbsent(event.id(), id -> event).body()).isEqualTo(event.body());
        }
        return output.values().stream()
                .map(event -> Json.brief(event.data(), "order_id", "payment_id", "tier"))
                .toList();
    }
}
