package dev.tenon.tools.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.value.ByteSizes;
import dev.tenon.engine.Engine;
import dev.tenon.engine.EngineSettings;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Split;
import dev.tenon.state.Clock;
import dev.tenon.state.RedisStores;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.RedisServer;
import dev.tenon.tools.archive.Desk;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What {@code explain --rate} says, beside what a real Redis holds after that traffic. */
class SizingTest {
    private static final int RATE = 40;
    private static final String INTERVAL = "p.ts BETWEEN o.ts AND o.ts + INTERVAL 6 MINUTES";
    private static final String WINDOW = "TUMBLE(p.ts, INTERVAL 5 MINUTES) = TUMBLE(o.ts, INTERVAL 5 MINUTES)";

    /** The whole of {@code deduplicate}, so that ids are at their steady number though the wall clock hardly moves. */
    private static final int SECONDS = 900;

    private Desk desk;

    @BeforeEach
    void open(@TempDir Path folder) {
        desk = new Desk(folder);
    }

    private Desk pipeline(String bound, boolean posted) {
        return desk.write("p.yaml", """
                name: sized
                sources:
                  orders: {columns: {id: string, customer: long, amount: decimal, note: string, ts: timestamp}, time: ts, watermark: 5s, from: %s}
                  payments: {columns: {id: string, ts: timestamp}, time: ts, watermark: 5s, from: %s}
                query: SELECT o.id, o.customer, o.amount, o.note FROM orders o LEFT JOIN payments p ON p.id = o.id AND %s
                """.formatted(
                        posted ? "{cloudevents: {type: o}}" : "{file: o.csv}",
                        posted ? "{cloudevents: {type: p}}" : "{file: p.csv}",
                        bound));
    }

    static Stream<Arguments> traffic() {
        return Stream.of(
                Arguments.of(INTERVAL, false, 12, ""),
                Arguments.of(INTERVAL, true, 12, ""),
                Arguments.of(INTERVAL, false, 300, " --row-size orders=325"),
                Arguments.of(WINDOW, false, 12, ""));
    }

    @ParameterizedTest
    @MethodSource("traffic")
    void theSumIsWithinAQuarterOfWhatRedisHolds(String bound, boolean posted, int noteBytes, String options) {
        String said = pipeline(bound, posted)
                .tenon("explain @p.yaml --rate orders=" + RATE + "/s" + options)
                .succeeded()
                .out();
        Matcher total = Pattern.compile("State in Redis: about (.+)").matcher(said);
        assertThat(total.find()).as(said).isTrue();
        long forecast = ByteSizes.parse(total.group(1).replace(" ", "")).orElseThrow();
        long measured = measure(desk.pipeline("p.yaml"), posted, noteBytes);
        System.out.printf("sizing: %,d bytes forecast, %,d measured%n", forecast, measured);
        assertThat(forecast).isCloseTo(measured, withinPercentage(25));
    }

    /** What Redis frees when it is emptied, at the end of a window. */
    private static long measure(Pipeline pipeline, boolean posted, int noteBytes) {
        try (RedisServer redis = RedisServer.start("--appendonly", "no")) {
            try (RedisStores stores = RedisStores.connect(redis.url() + "?ephemeral=true")) {
                Engine engine = new Engine(
                        pipeline,
                        stores.of(pipeline.name()),
                        (sequence, outputs) -> CompletableFuture.completedFuture(Sink.Delivery.ACCEPTED),
                        Clock.SYSTEM,
                        EngineSettings.from(Map.of()),
                        Runnable::run);
                for (int second = 0; second < SECONDS; second += 20) {
                    engine.ingest(rows(pipeline, second * RATE, 20 * RATE, posted, "n".repeat(noteBytes)))
                            .join();
                    engine.tick(Await.LIMIT);
                }
            }
            Await.until(
                    "Redis has lost its clients",
                    () -> redis.info("connected_clients").equals("1"));
            // The record for why has a fixed bound, and is no part of the sum.
            redis.cli("KEYS", "*:outcomes:*").lines().forEach(key -> redis.cli("DEL", key));
            long full = Long.parseLong(redis.info("used_memory"));
            redis.cli("FLUSHALL", "SYNC");
            return full - Long.parseLong(redis.info("used_memory"));
        }
    }

    private static List<Input> rows(Pipeline pipeline, int first, int count, boolean posted, String note) {
        Split split = new Split("lane", false);
        List<Input> rows = new ArrayList<>();
        for (long n = first; n < first + count; n++) {
            String id = "order-" + (100_000 + n);
            long time = 1_700_000_100_000_000L + n * 1_000_000 / RATE;
            Origin origin = posted ? new Origin.Event("test", id) : new Origin.Offset(split, n);
            Object[] order = {id, n * 7 % 100_000, BigDecimal.valueOf(n * 13 % 50_000, 2), note, time};
            rows.add(new Input.StreamRow(pipeline.sources().get(0), origin, order, null));
            rows.add(new Input.StreamRow(pipeline.sources().get(1), origin, new Object[] {id, time}, null));
        }
        return rows;
    }

    @Test
    void itShowsItsSumAndItsGuesses() {
        assertThat(pipeline(INTERVAL, true)
                        .tenon("explain @p.yaml --rate orders=6000/m")
                        .out())
                .contains(
                        "rows of orders in join 1: 100/s for 6 minutes 5 seconds is 36,500 of 51 bytes: 2 MB",
                        "ids of payments: 100/s for 15 minutes is 90,000 of 16 bytes",
                        "payments has no --rate, and is given that of orders");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --rate 5000/s                          | does not name one of orders, payments
            --rate orders=fast                     | fast is not a rate
            --rate orders=1 --rate orders=2        | names orders twice
            --row-size orders=100                  | needs a rate
            --rate orders=1 --row-size orders=wide | wide is not a size
            """)
    void aWrongOptionIsNamed(String options, String expected) {
        Desk.Done done = pipeline(INTERVAL, true).tenon("explain @p.yaml " + options);
        assertThat(done.status()).isEqualTo(2);
        assertThat(done.out()).isEmpty();
        assertThat(done.err()).contains(expected);
    }
}
