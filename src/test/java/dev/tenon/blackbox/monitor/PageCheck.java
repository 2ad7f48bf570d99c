package dev.tenon.blackbox.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.Json;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Sink;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page at /ui, in a real browser: {@code make ui-test}. */
class PageCheck {
    private static final String TOKEN = "open-sesame";
    private static final String MARKUP = "<img src=x onerror=\"document.title='ran'\">";
    private static final String SHOP = """
            name: shop
            sources:
              orders:
                columns: {order_id: string, customer_id: long, amount: decimal, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: order}}
                expect:
                  - {name: positive, check: "amount > 0", otherwise: quarantine}
                  - {name: one-each, unique: [order_id], within: 1m}
              payments:
                columns: {payment_id: string, order_id: string, ts: timestamp}
                time: ts
                watermark: 5s
                from: {cloudevents: {type: payment}}
                expect:
                  - {name: alive, freshness: 10m}
            tables:
              customers:
                columns: {id: long, tier: string}
                key: [id]
                from: {file: {path: customers.csv}}
            query: |
              SELECT o.order_id, o.amount, p.payment_id, c.tier
              FROM orders o
              LEFT JOIN payments p ON p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '1' MINUTE
              LEFT JOIN customers c ON c.id = o.customer_id
            to: {cloudevents: {type: settled}}
            """;
    private static final String PLAIN = """
            name: plain
            sources: {notes: {columns: {text: string}, from: {cloudevents: {type: note}}}}
            query: SELECT text FROM notes
            """;

    private final Random random = new Random(1);
    private int orders;

    @TempDir
    Path folder;

    @Test
    void itShowsTheLiveFiguresBehindATokenAndRowsStayText() throws IOException {
        Files.writeString(
                folder.resolve("customers.csv"),
                IntStream.range(0, 990)
                        .mapToObj(id -> id + ",basic\n")
                        .collect(Collectors.joining("", "id,tier\n", "")));
        try (Sink sink = Sink.start();
                Replica replica = Replica.start(Command.tenon("serve", write("shop", SHOP), write("plain", PLAIN))
                        .env("TENON_TOKEN", TOKEN)
                        .env("TENON_REDIS", RedisServer.shared().url())
                        .env("K_SINK", sink.url()));
                Browser browser = new Browser()) {
            replica.bearing(TOKEN).awaitReady();
            String address = "http://127.0.0.1:" + replica.port();
            logIn(browser, address);
            browser.awaitText("#notices", "has had no row yet");

            trade(replica, Long.getLong("page.seconds", 16));
            showsTheFigures(browser, replica);
            browser.enter("#key", "o" + orders);
            Await.until(
                    "an answer comes",
                    () -> !browser.texts("#story li, #story .bad").isEmpty());
            assertThat(browser.texts("#story .bad")).isEmpty();
            assertThat(browser.texts("#story li")).anyMatch(sentence -> sentence.contains("orders"));
            Path screenshot = Path.of(System.getProperty("page.screenshot", Project.root() + "/build/ui.png"));
            Files.createDirectories(screenshot.getParent());
            Files.write(screenshot, browser.screenshot(1280, "#why"));

            rowsStayText(browser, replica);
            browser.resize(400, 800);
            assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                    .isLessThanOrEqualTo(400);
            browser.click("#pipelines option:last-child");
            browser.awaitText("#plan text", "notes");
            assertThat(browser.complaints()).isEmpty();
            assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                    .isNotEmpty()
                    .allMatch(url -> url.asText().startsWith(address + "/")
                            && !url.asText().contains(TOKEN));

            replica.kill();
            browser.awaitText("#trouble", "does not answer");
        }
    }

    private static void logIn(Browser browser, String address) {
        browser.open(address + "/ui/");
        browser.awaitText("#login", "TENON_TOKEN");
        browser.enter("#token", "wrong");
        browser.awaitText("#trouble", "did not take that token");
        assertThat(browser.texts("#main")).isEmpty();
        browser.enter("#token", TOKEN);
        browser.awaitText("#plan text", "LEFT JOIN (interval)");
        assertThat(browser.complaints()).allMatch(line -> line.contains("401"));
    }

    private static void showsTheFigures(Browser browser, Replica replica) {
        replica.tick().expectSuccess();
        JsonNode status = replica.status("shop");
        List<String> edges = Stream.of(
                        "/joins/0/leftRows",
                        "/joins/0/rightRows",
                        "/joins/1/leftRows",
                        "/tables/customers/accepted",
                        "/results")
                .map(figure -> String.format(
                        Locale.US, "%,d", status.requiredAt(figure).asLong()))
                .toList();
        Await.until(
                "the edges show " + edges, () -> browser.texts("#plan .flow").equals(edges));
        Await.until(
                "the charts have their lines", () -> browser.texts("polyline").size() == 4);
        assertThat(edges).doesNotContain("0");
        assertThat(browser.texts("#expectations tbody tr"))
                .hasSize(3)
                .first()
                .asString()
                .contains("positive", "quarantine");
        assertThat(browser.texts("#advice p")).anyMatch(text -> text.contains("would have kept"));
        assertThat(browser.texts("#keys code")).contains("0");
        assertThat(browser.evaluate("document.body.innerHTML").asText()).doesNotContain("NaN", "undefined");
    }

    private void rowsStayText(Browser browser, Replica replica) {
        replica.post(Event.of("order", "markup", MARKUP)).expectSuccess();
        replica.post(payment(MARKUP, MARKUP, Instant.EPOCH)).expectSuccess();
        replica.postBatch(IntStream.range(0, 2000)
                        .mapToObj(n -> payment("hot" + n, MARKUP, Instant.now()))
                        .toList())
                .expectSuccess();
        browser.awaitText("#rejected", MARKUP);
        browser.awaitText("#late", "<img src=x");
        browser.awaitText("#keys", MARKUP);
        browser.enter("#key", MARKUP);
        browser.awaitText("#story", "<img src=x");
        assertThat(browser.evaluate("document.images.length + document.title").asText())
                .isEqualTo("0shop · Tenon");
    }

    /** Orders in waves, most of them paid, a few of them out of order or wrong. */
    private void trade(Replica replica, long seconds) {
        Instant start = Instant.now();
        for (int round = 0; round < seconds * 2; round++) {
            Instant now = start.plusMillis(round * 500L).truncatedTo(ChronoUnit.MILLIS);
            Await.until("the next round is due", () -> Instant.now().isAfter(now));
            List<Event> events = new ArrayList<>();
            for (int left = (int) (60 + 25 * Math.sin(round / 25.0)) + random.nextInt(20); left > 0; left--) {
                String id = "o" + ++orders;
                Instant placed =
                        now.minusMillis(random.nextInt(200) == 0 ? random.nextInt(11_000) : random.nextInt(900));
                events.add(Event.of(
                        "order",
                        id,
                        Json.object()
                                .put("order_id", id)
                                .put("customer_id", (int) (1000 * Math.pow(random.nextDouble(), 3)))
                                .put("amount", random.nextInt(1500) == 0 ? -20 : 5 + random.nextInt(200))
                                .put("ts", placed.toString())
                                .toString()));
                if (random.nextInt(100) < 92) {
                    events.add(payment("p" + orders, id, now));
                }
            }
            replica.postBatch(events).expectSuccess();
        }
    }

    private static Event payment(String id, String order, Instant time) {
        return Event.of(
                "payment",
                "e" + id.hashCode(),
                Json.object()
                        .put("payment_id", id)
                        .put("order_id", order)
                        .put("ts", time.toString())
                        .toString());
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name + ".yaml"), text);
    }
}
