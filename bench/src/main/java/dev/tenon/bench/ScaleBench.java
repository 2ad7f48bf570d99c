package dev.tenon.bench;

import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * {@code make bench-scale}: whether a row costs more when there are ten times as many, or when all have one key. One
 * {@code serve} has a pipeline for each case, so that all run the same compiled code.
 */
public final class ScaleBench {
    private static final int BATCH = 1000;
    private static final int SINGLES = 2000;
    private static final String PIPELINE = """
            name: %s
            sources:
              a: {columns: {k: long, ts: timestamp(seconds)}, time: ts, watermark: 3650d, from: {cloudevents: {type: %<s.a}}}
              b: {columns: {k: long, ts: timestamp(seconds)}, time: ts, watermark: 3650d, from: {cloudevents: {type: %<s.b}}}
            query: SELECT a.k FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND
            """;

    private record Shape(String label, int rows, boolean oneKey) {}

    /** CPU microseconds, and bytes, for each row. */
    private record PerRow(Shape shape, double inBatches, double singly, double redisBytes) {}

    private final Served tenon;
    private final RedisServer redis;

    private ScaleBench(Served tenon, RedisServer redis) {
        this.tenon = tenon;
        this.redis = redis;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int rows = Integer.parseInt(arguments[0]);
        int runs = Integer.parseInt(arguments[1]);
        List<Shape> shapes = List.of(
                new Shape("a key for each row", rows, false),
                new Shape("ten times the rows", 10 * rows, false),
                new Shape("one key for all", rows, true));
        Path folder = Scratch.folder("scale");
        int port = Scratch.port();
        List<PerRow> costs = new ArrayList<>();
        try (RedisServer redis = RedisServer.local()) {
            ProcessBuilder serve = new ProcessBuilder(
                    Project.root().resolve("bin/tenon").toString(),
                    "serve",
                    "--redis",
                    redis.url(),
                    "--port",
                    Integer.toString(port));
            serve.environment().remove("K_SINK");
            int pipelines = (runs + 1) * shapes.size();
            for (int i = 0; i < pipelines; i++) {
                serve.command()
                        .add(Files.writeString(folder.resolve(i + ".yaml"), PIPELINE.formatted("p" + i))
                                .toString());
            }
            serve.command().addAll(List.of("--tick-every", "never"));
            try (Served tenon = new Served(serve, port, folder.resolve("log"))) {
                for (int i = 0; i < pipelines; i++) {
                    Shape shape = shapes.get(i % shapes.size());
                    Shape warmUp = new Shape(shape.label(), rows / 2, shape.oneKey());
                    costs.add(new ScaleBench(tenon, redis).measure("p" + i, i < shapes.size() ? warmUp : shape));
                }
            }
        }
        // The first round warms the JVM.
        report(shapes, costs.subList(shapes.size(), costs.size()));
    }

    /** Buffers the rows on one side, and then sends each its one partner: most in batches, the last ones singly. */
    private PerRow measure(String name, Shape shape) throws IOException, InterruptedException {
        long bytesBefore = Long.parseLong(redis.info("used_memory"));
        double start = cpuMicros();
        send(name + ".b", shape, 0, shape.rows(), BATCH);
        send(name + ".a", shape, 0, shape.rows() - SINGLES, BATCH);
        double batchesDone = cpuMicros();
        send(name + ".a", shape, shape.rows() - SINGLES, shape.rows(), 1);
        double singlesDone = cpuMicros();
        long results = tenon.status(name).required("results").asLong();
        if (results != shape.rows()) {
            throw new IllegalStateException(
                    "%s gave %d results for %d pairs".formatted(shape.label(), results, shape.rows()));
        }
        return new PerRow(
                shape,
                (batchesDone - start) / (2 * shape.rows() - SINGLES),
                (singlesDone - batchesDone) / SINGLES,
                (Long.parseLong(redis.info("used_memory")) - bytesBefore) / (2.0 * shape.rows()));
    }

    private void send(String type, Shape shape, int from, int to, int size) throws IOException, InterruptedException {
        for (int first = from; first < to; first += size) {
            tenon.postBatch(IntStream.range(first, Math.min(to, first + size))
                    .mapToObj(row -> "{\"specversion\":\"1.0\",\"source\":\"/\",\"type\":\"" + type + "\",\"id\":\""
                            + row + "\",\"data\":{\"k\":" + (shape.oneKey() ? 0 : row) + ",\"ts\":"
                            + (1_600_000_000 + 2L * row) + "}}")
                    .collect(Collectors.joining(",", "[", "]")));
        }
    }

    private double cpuMicros() {
        return (tenon.process().info().totalCpuDuration().orElseThrow().toNanos()
                        + redis.process()
                                .info()
                                .totalCpuDuration()
                                .orElseThrow()
                                .toNanos())
                / 1000.0;
    }

    private static void report(List<Shape> shapes, List<PerRow> costs) {
        Table.say(
                "%-20s %10s %20s %20s %20s",
                "for each row", "rows", "CPU us, in batches", "CPU us, singly", "Redis bytes");
        for (Shape shape : shapes) {
            List<Object> cells = new ArrayList<>(List.of(shape.label(), shape.rows()));
            for (ToDoubleFunction<PerRow> figure :
                    List.<ToDoubleFunction<PerRow>>of(PerRow::inBatches, PerRow::singly, PerRow::redisBytes)) {
                cells.add(median(costs, shape, figure));
                cells.add(median(costs, shape, figure) / median(costs, shapes.get(0), figure));
            }
            Table.say("%-20s %,10d" + " %12.1f (%4.2fx)".repeat(3), cells.toArray());
        }
        Table.say("%nCPU is Tenon's and Redis's together. The goal is 2x or less.");
    }

    private static double median(List<PerRow> costs, Shape shape, ToDoubleFunction<PerRow> figure) {
        double[] sorted = costs.stream()
                .filter(cost -> cost.shape().equals(shape))
                .mapToDouble(figure)
                .sorted()
                .toArray();
        return sorted[sorted.length / 2];
    }
}
