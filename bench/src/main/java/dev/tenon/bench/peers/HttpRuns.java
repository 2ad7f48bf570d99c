package dev.tenon.bench.peers;

import dev.tenon.bench.Order;
import dev.tenon.bench.Served;
import dev.tenon.bench.Usage;
import dev.tenon.bench.peers.Measurement.Figure;
import dev.tenon.bench.peers.Topic.Event;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Single events over HTTP, to the join, to a pipeline with no join, and to a function that does nothing. Most are sent
 * as fast as they are taken, which gives the cost; the rest at half of the join's rate, which gives the latency.
 */
final class HttpRuns {
    static final String NO_JOIN = "tenon-no-join";
    static final String BARE = "bare-function";

    /** A request costs many times as much as a record of Kafka. */
    private static final int FEWER_ORDERS = 8;

    private static final long LEAD_NANOS = 1_000_000_000;
    /** The rest last long enough for Redis to rewrite its append-only file more than once. */
    private static final double SHARE_AT_FULL_LOAD = 0.64;

    /** Of the paced events. Both ends compile their code for the new load meanwhile. */
    private static final double UNTIMED_SHARE = 0.11;

    private final Options options;
    private final int orders;
    private final Payments data;
    private final List<Event> atFullLoad;
    private final List<Event> paced;
    private double pacedPerSecond = Double.NaN;

    HttpRuns(Options options) {
        record Written(long millis, Event event) {}
        this.options = options;
        orders = options.orders() / FEWER_ORDERS;
        data = new Payments(orders);
        List<Event> events = data.topics().stream()
                .flatMap(topic -> topic.inOrder()
                        .mapToObj(number -> new Written(
                                topic.writtenMillis(number), topic.event().apply(number))))
                .sorted(Comparator.comparingLong(Written::millis))
                .map(Written::event)
                .toList();
        atFullLoad = events.subList(0, (int) (events.size() * SHARE_AT_FULL_LOAD));
        paced = events.subList(atFullLoad.size(), events.size());
    }

    void measure(Consumer<Measurement> record) throws IOException {
        record.accept(tenon(Engine.TENON.toString(), "http.yaml", UnaryOperator.identity(), data.results()));
        Stream<Fingerprint> payments = IntStream.range(0, orders)
                .mapToObj(Order::new)
                .filter(Order::isPaid)
                .map(order -> Fingerprint.EMPTY
                        .with("order_id", order.id())
                        .with("payment_id", order.paymentId())
                        .with("ts", order.paid()));
        record.accept(tenon(NO_JOIN, "http-no-join.yaml", type -> "any", payments));
        record.accept(bare());
    }

    private Measurement tenon(String name, String file, UnaryOperator<String> types, Stream<Fingerprint> results)
            throws IOException {
        Checker checker = new Checker(results);
        Latencies latencies = new Latencies();
        int port = Scratch.port();
        Path log = options.log(Options.HTTP, name);
        ProcessBuilder command = Engine.tenon("serve", Workload.file(file).toString(), "--port", String.valueOf(port));
        try (Wire wire = new Wire(port, types, result -> {
                    latencies.arrived(result);
                    checker.check(result);
                });
                Meter meter = Meter.withRedis(command, log)) {
            command.environment().put("K_SINK", wire.sinkUrl());
            try (Served served = new Served(command, port, log)) {
                Measurement run = fullLoad(name, wire, meter, served);
                // Now, so that a long pause of this process is not taken for latency.
                System.gc();
                long start = System.nanoTime() + LEAD_NANOS;
                IntToLongFunction dueNanos = index -> start + (long) (index * 1e9 / pacedPerSecond);
                latencies.expect(paced, (int) (paced.size() * UNTIMED_SHARE), dueNanos);
                wire.postPaced(paced, dueNanos);
                wire.postAll(
                        data.topics().stream().map(topic -> topic.sentinel(0)).toList());
                Await.until("every result has come", checker::isDecided);
                return run.with(Figure.PACED_EVENTS_PER_SECOND, pacedPerSecond)
                        .with(Figure.MEDIAN_MILLIS, latencies.millis(0.5))
                        .with(Figure.P99_MILLIS, latencies.millis(0.99))
                        .checkedBy(checker);
            }
        }
    }

    private Measurement bare() throws IOException {
        int port = Scratch.port();
        ProcessBuilder command = new ProcessBuilder(
                Engine.JAVA,
                "-XX:+UseSerialGC",
                "-Dquarkus.http.port=" + port,
                // Its client connects on first use, which never comes.
                "-Dquarkus.redis.hosts=redis://127.0.0.1:" + Scratch.port(),
                "-jar",
                Project.root()
                        .resolve("bench/bare/target/quarkus-app/quarkus-run.jar")
                        .toString());
        try (Wire wire = new Wire(port, type -> "any", result -> {});
                Served served = new Served(command, port, options.log(Options.HTTP, BARE))) {
            return fullLoad(BARE, wire, Meter.alone(), served);
        }
    }

    private Measurement fullLoad(String name, Wire wire, Meter meter, Served served) throws IOException {
        int half = atFullLoad.size() / 2;
        int rest = atFullLoad.size() - half;
        wire.postAll(atFullLoad.subList(0, half));
        Usage halfway = served.costSoFar();
        double halfwayCpuSeconds = meter.cpuSeconds(halfway);
        wire.postAll(atFullLoad.subList(half, atFullLoad.size()));
        Usage end = served.costSoFar();
        if (Double.isNaN(pacedPerSecond)) {
            pacedPerSecond = rest / (end.wallSeconds() - halfway.wallSeconds()) / 2;
        }
        Measurement run = meter.read(new Measurement(Options.HTTP, name, orders), end, atFullLoad.size());
        return run.with(Figure.WARM_EVENTS_PER_CPU_SECOND, rest / (run.get(Figure.CPU_SECONDS) - halfwayCpuSeconds));
    }
}
