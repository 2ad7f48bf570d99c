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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The shop example as real processes on a real Redis, started from the printed containers. What takes minutes or many
 * pods is tested on the simulated cluster, in the functions module.
 */
class KnativeTest {
    private final String name = "shop-" + UUID.randomUUID().toString().substring(0, 8);
    private final String join = name + "-join";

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
    void podsComeAndGoAndMarksLetTheResultsOut() throws IOException {
        // The window of these retries is half an hour, so only marks can end this test in time.
        deploy("--retries", "12");
        Message order = shop.order("o2", 1, 20);
        for (Message event : List.of(shop.payment("o1", 12), order, shop.snapshotRow(1, "silver", true))) {
            eventing.publish(event, List.of(Fault.REPLY_LOST)).join();
        }
        cluster.scaleToZero();

        cluster.brokerIsAt(ingress.url());
        ingress.answer(eventing::receive);
        List<Message> later = new ArrayList<>(List.of(shop.order("o1", 1, 10), shop.update(1, "gold", 15), order));
        later.addAll(shop.close());
        later.forEach(event -> eventing.publish(event, List.of()).join());

        Await.until("both orders are settled", () -> results().size() >= 2);
        assertThat(eventing.ping()).isEqualTo(204);
        assertThat(results())
                .containsExactlyInAnyOrder("o1 p0 silver", "o2 NULL gold")
                .hasSameElementsAs(shop.batchResult());
        assertThat(cluster.pods(name + "-dead-letters")).isEmpty();
    }

    @Test
    void anEventThatOutlastsItsRetriesIsLoggedAndCanBePostedAgain() throws IOException {
        deploy("--retries", "1", "--backoff", "100ms");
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

    /** The example, with its payments from a KafkaSource, and with no {@code idle}, so that only events move its watermark. */
    private void deploy(String... options) throws IOException {
        String example = Files.readString(Project.root().resolve("examples/shop/events.yaml"));
        String pipeline = example.replaceAll(" +idle: .*\n", "")
                .replace("name: shop", "name: " + name)
                .replace(
                        "type: shop.payment.received",
                        "type: %s, source: '%spayments'".formatted(Message.KAFKA_TYPE, Message.KAFKA_SOURCE));
        cluster.apply(
                Files.writeString(folder.resolve("shop.yaml"), pipeline),
                Stream.concat(Stream.of(options), Stream.of("--create")).toList());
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
