package dev.tenon.bench;

import static java.nio.file.StandardOpenOption.APPEND;

import com.sun.net.httpserver.HttpServer;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** {@code make bench-start}: from exec to the first committed event, beside a bare Funqy function. */
public final class StartBench {
    private static final int BATCH = 10_000;
    private static final int SMALL_RUN_ORDERS = 100;

    private final Runner runner = new Runner(Workload.generate(SMALL_RUN_ORDERS));
    private final Path log = runner.workload().folder().resolve("served.log");
    private final Path pipeline = runner.workload().folder().resolve("served.yaml");
    private final Build build;
    private final String sinkUrl;

    private enum Build {
        NATIVE("build/tenon-native", "at most twice the bare function's CPU and memory; 20 ms"),
        JVM("bin/tenon", "at most the bare function's CPU, no more with rows than with none, and under 160 MB");

        private final String tenon;
        private final String goals;

        Build(String tenon, String goals) {
            this.goals = goals;
            this.tenon = Project.root().resolve(tenon).toString();
        }

        List<String> bareFunction() {
            return switch (this) {
                case NATIVE ->
                    List.of(Project.root().resolve("build/bare-native").toString());
                case JVM ->
                    List.of(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-jar",
                            Project.root()
                                    .resolve("bench/bare/target/quarkus-app/quarkus-run.jar")
                                    .toString());
            };
        }
    }

    private StartBench(Build build, String sinkUrl) throws IOException {
        this.build = build;
        this.sinkUrl = sinkUrl;
        Files.copy(runner.workload().pipeline(Query.JOIN), pipeline);
        Files.writeString(pipeline, "to: {cloudevents: {type: settled}}\n", APPEND);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        HttpServer sink = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        sink.start();
        try (RedisServer empty = RedisServer.start();
                RedisServer full = RedisServer.start()) {
            StartBench bench = new StartBench(
                    Build.valueOf(arguments[0]),
                    "http://127.0.0.1:" + sink.getAddress().getPort());
            int runs = Integer.parseInt(arguments[2]);
            bench.compareStarts(empty, full, Integer.parseInt(arguments[1]), runs);
            if (bench.build == Build.JVM) {
                bench.timeShortCommands(runs);
            }
        } finally {
            sink.stop(0);
        }
    }

    private void compareStarts(RedisServer empty, RedisServer full, int rows, int runs)
            throws IOException, InterruptedException {
        try (Served tenon = tenon(full)) {
            for (int first = 0; first < rows; first += BATCH) {
                tenon.post(IntStream.range(first, Math.min(rows, first + BATCH)));
            }
        }
        List<Usage> bare = new ArrayList<>();
        List<Usage> withNone = new ArrayList<>();
        List<Usage> withRows = new ArrayList<>();
        // Turn by turn, so that a busy spell on the machine falls on all three.
        for (int run = 0; run < runs; run++) {
            bare.add(startBare(empty));
            empty.cli("FLUSHALL");
            withNone.add(startTenon(empty, 0));
            withRows.add(startTenon(full, rows + run));
        }
        Table.say(
                "From exec to the first committed event, median of %d; %s, %d cores.%n",
                runs,
                build == Build.NATIVE ? "native" : "Java " + Runtime.version().feature(),
                Runtime.getRuntime().availableProcessors());
        Table.say("%-36s %7s %7s %12s", "", "CPU-s", "wall s", "resident MB");
        Usage yardstick = row("bare Funqy function", bare);
        Usage none = row("tenon serve, no rows buffered", withNone);
        Usage many = row("tenon serve, %,d rows buffered".formatted(rows), withRows);
        Table.say(
                "%nWith the rows, Tenon takes %.2f of the bare function's CPU and %.2f of its memory, and %.2f of its own CPU"
                        + " with none.%nGoals: %s.",
                many.cpuSeconds() / yardstick.cpuSeconds(),
                many.residentMegabytes() / yardstick.residentMegabytes(),
                many.cpuSeconds() / none.cpuSeconds(),
                build.goals);
    }

    private void timeShortCommands(int runs) throws IOException {
        List<Cost> explains = new ArrayList<>();
        List<Cost> smallRuns = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
            explains.add(runner.timed("explain", runner.tenon("explain", "explain", pipeline.toString())));
            smallRuns.add(runner.inMemory(Query.JOIN));
        }
        Table.say(
                "tenon explain takes %.2f CPU-s, and tenon run over %d orders %.2f (goal: under 1 each).",
                Usage.median(explains, Cost::cpuSeconds), SMALL_RUN_ORDERS, Usage.median(smallRuns, Cost::cpuSeconds));
    }

    private Usage startTenon(RedisServer redis, int buffered) throws IOException, InterruptedException {
        try (Served tenon = tenon(redis)) {
            tenon.post(new Order(buffered));
            Usage cost = tenon.costSoFar();
            long rows = tenon.bufferedRows();
            if (rows != buffered + 1) {
                throw new IllegalStateException("%d rows are buffered, not %d".formatted(rows, buffered + 1));
            }
            return cost;
        }
    }

    private Served tenon(RedisServer redis) throws IOException {
        int port = Scratch.port();
        ProcessBuilder serve = runner.tenon(
                "serve", "serve", pipeline.toString(), "--redis", redis.url(), "--port", String.valueOf(port));
        serve.command().set(0, build.tenon);
        serve.environment().put("K_SINK", sinkUrl);
        return new Served(serve, port, log);
    }

    private Usage startBare(RedisServer redis) throws IOException, InterruptedException {
        int port = Scratch.port();
        ProcessBuilder function = new ProcessBuilder(build.bareFunction());
        function.environment().put("QUARKUS_HTTP_PORT", String.valueOf(port));
        function.environment().put("QUARKUS_REDIS_HOSTS", redis.url());
        try (Served bare = new Served(function, port, log)) {
            Order order = new Order(0);
            bare.post(order);
            Usage cost = bare.costSoFar();
            if (!redis.cli("GET", order.id()).equals(order.json())) {
                throw new IllegalStateException("the bare function did not store its event");
            }
            return cost;
        }
    }

    private static Usage row(String label, List<Usage> starts) {
        Usage median = Usage.median(starts);
        Table.say(
                "%-36s %7.3f %7.3f %12.0f",
                label, median.cpuSeconds(), median.wallSeconds(), median.residentMegabytes());
        return median;
    }
}
