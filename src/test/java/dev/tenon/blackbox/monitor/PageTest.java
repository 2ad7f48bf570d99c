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
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The page at /ui, in a real browser. All tests share one browser and one server, and each has a pipeline of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PageTest {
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
    private static final String NOTES = """
            name: %1$s
            sources: {notes: {columns: {text: string}, from: {cloudevents: {type: %1$s}}}}
            query: SELECT text FROM notes
            to: {cloudevents: {type: noted}}
            """;
    private static final String GRAPH = """
            name: graph
            sources:
              web: {columns: {k: string, tags: array<string>, ts: timestamp}, time: ts, watermark: 0s, from: {cloudevents: {type: visit}}}
              app: {columns: {k: string, tags: array<string>, ts: timestamp}, time: ts, watermark: 0s, from: {cloudevents: {type: tap}}}
            views:
              visits: SELECT * FROM web UNION ALL SELECT * FROM app
            outputs:
              counts:
                query: SELECT tag, COUNT(*) AS n FROM visits, UNNEST(tags) AS tag GROUP BY tag, window(ts, '1 minute')
                to: {cloudevents: {type: counted}}
              pairs:
                query: |
                  SELECT w.k FROM web w JOIN (SELECT k, ts FROM visits QUALIFY ROW_NUMBER() OVER (PARTITION BY k || '<b>' ORDER BY ts) = 1) f
                  ON f.k = w.k AND f.ts = w.ts
                to: {cloudevents: {type: paired}}
            """;
    private static final String LONG = "w".repeat(40);
    private static final String WIDE = """
            name: %1$s
            sources:
              %1$s_a: {columns: {%1$s: string}, from: {cloudevents: {type: wide}}}
            tables:
              %1$s_t: {columns: {%1$s: string}, key: [%1$s], from: {cloudevents: {type: change}}}
            query: SELECT a.%1$s FROM %1$s_a a JOIN %1$s_t t ON t.%1$s = a.%1$s
            to: {cloudevents: {type: joined}}
            """.formatted(LONG);

    private final Path folder = Scratch.folder("page");
    private final Deque<AutoCloseable> toClose = new ArrayDeque<>();
    private final Random random = new Random(1);
    private Sink sink;
    private Replica replica;
    private Proxy proxy;
    private Browser browser;
    private int orders;

    @BeforeAll
    void logIn() throws IOException {
        Files.writeString(
                folder.resolve("customers.csv"),
                IntStream.range(0, 990)
                        .mapToObj(id -> id + ",basic\n")
                        .collect(Collectors.joining("", "id,tier\n", "")));
        sink = own(Sink.start());
        replica = own(
                Replica.start(Command.tenon("serve", write("shop", SHOP), write("wide", WIDE), write("graph", GRAPH))
                        .with(write("plain", NOTES.formatted("plain")), write("ill", NOTES.formatted("ill")))
                        .env("TENON_TOKEN", TOKEN)
                        .env("TENON_MAX_OUTBOX_BYTES", "1000000")
                        .env("TENON_REDIS", own(RedisServer.start()).url())
                        .env("K_SINK", sink.url())));
        proxy = own(new Proxy(replica.port()));
        browser = own(new Browser());
        replica.bearing(TOKEN).awaitReady();

        browser.open(proxy.address() + "/ui/");
        browser.awaitText("#login", "token");
        browser.enter("#token", "wrong");
        browser.awaitText("#trouble", "did not take that token");
        assertThat(browser.texts("#main")).isEmpty();
        browser.enter("#token", TOKEN);
        browser.awaitText("#notices", "has had no row yet");
        assertThat(browser.texts("#health .warn")).containsExactly("waiting");
    }

    @AfterEach
    void nothingWasThrownOrFetchedFromElsewhere() {
        proxy.mend();
        sink.answer(202);
        assertThat(browser.complaints()).isEmpty();
        assertThat(browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allMatch(url -> url.asText().startsWith(proxy.address() + "/")
                        && !url.asText().contains(TOKEN));
    }

    @AfterAll
    void close() throws Exception {
        while (!toClose.isEmpty()) {
            toClose.pop().close();
        }
    }

    @Test
    void itShowsTheLiveFigures() throws IOException {
        trade(Long.getLong("page.seconds", 1));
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
        show("shop", 1280);
        Await.until(
                "the edges show " + edges, () -> browser.texts("#plan .flow").equals(edges));
        Await.until(
                "the charts have their lines", () -> browser.texts("polyline").size() == 4);
        assertThat(edges).doesNotContain("0");
        assertThat(browser.texts("#health .good")).containsExactly("running");
        assertThat(browser.texts("#expectations tbody tr"))
                .hasSize(3)
                .first()
                .asString()
                .contains("positive", "quarantine");
        assertThat(browser.texts("#advice p")).anyMatch(text -> text.contains("would have kept"));
        assertThat(browser.texts("#keys code")).contains("0");
        assertThat(browser.evaluate("document.body.innerHTML").asText()).doesNotContain("NaN", "undefined");

        browser.enter("#key", "o" + orders);
        browser.awaitText("#story li", "1 row of orders");
        picture(System.getProperty("page.screenshot", "build/ui.png"), "#why");
    }

    @Test
    void itDrawsAPlanOfAnyShape() throws IOException {
        String row = "{\"k\":\"x\",\"tags\":[\"a\",\"b\",\"c\"],\"ts\":\"2025-03-01T10:0%d:00Z\"}";
        replica.postBatch(List.of(
                        Event.of("visit", "v1", row.formatted(0)),
                        Event.of("visit", "v2", row.formatted(1)),
                        Event.of("tap", "t1", row.formatted(1))))
                .expectSuccess();
        replica.tick().expectSuccess();

        show("graph", 1280);
        browser.awaitText("#plan text", "9 in · 3 out");
        assertThat(browser.texts("#plan .name")).contains("UNION ALL", "UNNEST", "counts", "pairs");
        assertThat(browser.texts("#plan text"))
                .contains("3 in · 9 out", "3 in · 1 out")
                .anyMatch(text -> text.contains("'<b>'"));
        assertThat(browser.evaluate(
                                "(all => all.length - new Set(all).size)([...document.querySelectorAll('#plan g')].map(box => box.getAttribute('transform')))")
                        .asInt())
                .as("boxes in one place")
                .isZero();
        assertThat(replica.get("/q/metrics").body())
                .contains("tenon_operator_departures_total{kind=\"unnest\",operator=\"1\",pipeline=\"graph\"} 9.0");
        browser.enter("#key", "k=x");
        browser.awaitText("#story li", "It went into the group");
        picture("build/ui-graph.png", "#why");
    }

    @Test
    void aDeadSinkAndRefusedEventsAreNeverShownAsHealthy() throws IOException {
        sink.answer(503);
        replica.postBatch(IntStream.range(0, 3)
                        .mapToObj(n -> note("ill", n, "x".repeat(400_000)))
                        .toList())
                .expectSuccess();
        Await.until(
                "the sink has failed",
                () -> replica.status("ill").at("/outbox/problem").isTextual());
        replica.post(note("ill", 3, "refused")).expectStatus(503);

        show("ill", 1280);
        assertThat(browser.texts("#health .bad")).containsExactly("failing");
        assertThat(browser.texts("#notices .bad"))
                .satisfiesExactly(
                        text -> assertThat(text).startsWith("Events are refused: the outbox is full"),
                        text -> assertThat(text).contains("Output has waited for the sink since", "503"));
        assertThat(replica.get("/q/health").expectStatus(503).body())
                .contains("refusing, sink")
                .doesNotContain("ill");
        replica.get("/q/health/ready").expectSuccess();
        replica.get("/q/health/live").expectSuccess();
        assertThat(replica.get("/q/metrics").body())
                .contains(
                        "tenon_up{pipeline=\"ill\"} 0.0",
                        "tenon_up{pipeline=\"plain\"} 1.0",
                        "tenon_problem{cause=\"sink\",pipeline=\"ill\"} 1.0");
        picture("build/ui-failing.png", "#tiles");

        sink.answer(422);
        Await.until(
                "the outbox is empty",
                () -> replica.status("ill").at("/outbox/pages").asInt() == 0);
        show("ill", 1280);
        assertThat(browser.texts("#health")).containsExactly("running");
        assertThat(browser.texts("#notices p")).singleElement().asString().startsWith("Dead letters: 3.");
        assertThat(browser.texts("#dead-letters > div"))
                .hasSize(3)
                .allMatch(text -> text.contains("422") && text.contains("xxx"));
        Await.until("health is up again", () -> replica.get("/q/health").isSuccess());
    }

    @Test
    void figuresAreMarkedWhileTheServerHangsOrAProxyAnswers() {
        show("plain", 1280);
        proxy.hold("/pipelines/plain");
        browser.awaitText("#trouble", "has not answered yet");
        expectStale();

        proxy.mend();
        browser.awaitText("#health", "running");
        assertThat(browser.texts("#trouble, .stale")).isEmpty();

        proxy.answer("/pipelines", 502, "");
        browser.awaitText("#trouble", "answered with status 502");
        expectStale();

        proxy.answer("/pipelines", 200, "<html>Log in</html>");
        askNow();
        browser.awaitText("#trouble", "not Tenon's");
        expectStale();
    }

    @Test
    void theListLinksAndBackSwitchThePipeline() {
        show("plain", 1280);
        browser.choose("#pipelines", "shop");
        awaitPipeline("shop");
        browser.back();
        awaitPipeline("plain");
        assertThat(browser.texts("#plan .name")).contains("notes");

        browser.evaluate("location.hash = 'gone'");
        browser.awaitText("#trouble", "No pipeline \"gone\" is served here");
        assertThat(browser.texts("#main")).isEmpty();

        proxy.answer("?names", 200, "[\"plain\", \"new\"]");
        browser.back();
        Await.until(
                "the list is read again",
                () -> browser.evaluate("[...document.querySelectorAll('option')].map(each => each.text).join()")
                        .asText()
                        .equals("plain,new"));
    }

    @Test
    void aSlowAnswerIsNotShownUnderAnotherPipeline() {
        show("plain", 1280);
        proxy.hold("/pipelines/plain");
        browser.enter("#key", "text=slow");
        askNow();
        Await.until("the story, the status and the trend are held", () -> proxy.held() >= 3);
        browser.choose("#pipelines", "shop");
        awaitPipeline("shop");

        proxy.mend();
        int before = proxy.requests().size();
        Await.until(
                "the page has asked twice more",
                () -> proxy.held() == 0 && proxy.requests().size() > before + 1);
        assertThat(browser.texts("#story li, #story p")).isEmpty();
        assertThat(browser.texts("#plan .name")).contains("orders").doesNotContain("notes");
    }

    @Test
    void longNamesAndValuesStayTextAndFitAPhone() throws IOException {
        String value = MARKUP + "w".repeat(300);
        String row = Json.object().put(LONG, value).toString();
        String change = "{\"op\":\"r\",\"after\":%s,\"source\":{\"ts_ms\":1,\"snapshot\":\"last\"}}";
        replica.post(Event.of("change", "c1", change.formatted(row))).expectSuccess();
        replica.post(Event.of("change", "c2", change.formatted("{}"))).expectSuccess();
        replica.post(Event.of("wide", "e".repeat(200), value)).expectSuccess();
        sink.answer(422);
        replica.postBatch(IntStream.range(0, 12)
                        .mapToObj(n -> Event.of("wide", "w" + n, row))
                        .toList())
                .expectSuccess();
        Await.until(
                "the results are dead letters",
                () -> replica.status(LONG).at("/outbox/setAside").asInt() >= 12);

        show(LONG, 390);
        assertThat(browser.texts("#tiles small"))
                .as("one of the source, and one of the table")
                .contains("and 2 rejected");
        browser.awaitText("#rejected", MARKUP);
        browser.awaitText("#keys", MARKUP);
        browser.awaitText("#dead-letters", "The oldest 10 of");
        browser.enter("#key", MARKUP);
        browser.awaitText("#story li", "<img src=x");
        picture("build/ui-phone.png", "#main");

        assertThat(browser.evaluate("document.images.length + document.title").asText())
                .isEqualTo("0" + LONG + " · Tenon");
        assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(390);
        assertThat(
                        browser.evaluate(
                                "[...document.querySelectorAll('.card, .rows, .notice')].filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"))
                .as("what spills out of its box")
                .isEmpty();
    }

    /** Follows a link to a pipeline, in a window of this width, and waits for its present figures. */
    private void show(String pipeline, int width) {
        browser.resize(width, 800);
        browser.open("about:blank");
        browser.open(proxy.address() + "/ui#" + pipeline);
        awaitPipeline(pipeline);
    }

    private void awaitPipeline(String name) {
        Await.until(
                "the page shows " + name,
                () -> browser.evaluate(
                                "document.title + document.querySelector('#pipelines').value + document.querySelector('#main').className")
                        .asText()
                        .equals(name + " · Tenon" + name));
    }

    /** As when its tab is shown again, which saves the wait for its next round. */
    private void askNow() {
        browser.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
    }

    private void expectStale() {
        assertThat(browser.texts("#health .bad")).hasSize(1);
        assertThat(browser.texts("main.stale")).hasSize(1);
    }

    private void picture(String path, String last) throws IOException {
        Path file = Project.root().resolve(path);
        Files.createDirectories(file.getParent());
        Files.write(file, browser.screenshot(last));
    }

    private <T extends AutoCloseable> T own(T part) {
        toClose.push(part);
        return part;
    }

    private static Event note(String type, int number, String text) {
        return Event.of(type, "n" + number, Json.object().put("text", text).toString());
    }

    /** Orders in waves, most of them paid, a few of them out of order or wrong. */
    private void trade(long seconds) {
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
