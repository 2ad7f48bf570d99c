package dev.tenon.bench.peers;

import dev.tenon.bench.Order;
import dev.tenon.bench.Served;
import dev.tenon.bench.Usage;
import dev.tenon.bench.peers.Measurement.Figure;
import dev.tenon.bench.peers.Topic.Event;
import dev.tenon.testkit.Await;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** One process with one pipeline, then with a thousand. Each keeps an order and is ticked, but gets no events. */
record QuietRuns(Options options) {
    static final List<Integer> PIPELINES = List.of(1, 1000);

    private static final Duration SPELL = Duration.ofSeconds(30);

    static String name(int pipelines) {
        return "tenon-" + pipelines;
    }

    void measure(Consumer<Measurement> record) throws IOException {
        for (int pipelines : PIPELINES) {
            record.accept(measure(pipelines));
        }
    }

    private Measurement measure(int pipelines) throws IOException {
        Order order = IntStream.range(0, 100)
                .mapToObj(Order::new)
                .filter(Order::isPaid)
                .findFirst()
                .orElseThrow();
        List<Event> events = new Payments(0)
                .topics().stream()
                        .map(topic -> topic.event().apply(order.number()))
                        .toList();
        Checker checker = new Checker(IntStream.range(0, pipelines)
                .mapToObj(number -> Payments.result(order).with("pipeline", number)));
        int port = Scratch.port();
        Path log = options.log(Options.QUIET, name(pipelines));
        ProcessBuilder command = serve(pipelines, port);
        try (Wire wire = new Wire(port, UnaryOperator.identity(), checker::check);
                Meter meter = Meter.withRedis(command, log)) {
            command.environment().put("K_SINK", wire.sinkUrl());
            try (Served served = new Served(command, port, log)) {
                wire.postAll(events.subList(0, 1));
                LockSupport.parkNanos(SPELL.toNanos());
                Usage before = served.costSoFar();
                double cpuBefore = meter.cpuSeconds(before);
                LockSupport.parkNanos(SPELL.toNanos());
                Usage after = served.costSoFar();
                double cores = (meter.cpuSeconds(after) - cpuBefore) / (after.wallSeconds() - before.wallSeconds());
                Measurement run = meter.read(new Measurement(Options.QUIET, name(pipelines), 1), after, 1);
                wire.postAll(events.subList(1, 2));
                Await.until("each pipeline has matched its order", checker::isDecided);
                return run.with(Figure.CORES, cores).checkedBy(checker);
            }
        }
    }

    private static ProcessBuilder serve(int pipelines, int port) throws IOException {
        ProcessBuilder command = Engine.tenon("serve", "--port", String.valueOf(port));
        String text = Files.readString(Workload.file("http.yaml"));
        Path folder = Scratch.folder("quiet");
        for (int number = 0; number < pipelines; number++) {
            Path file = folder.resolve(number + ".yaml");
            command.command()
                    .add(Files.writeString(
                                    file,
                                    text.replace("name: http", "name: quiet-" + number)
                                            .replace("SELECT ", "SELECT " + number + " AS pipeline, "))
                            .toString());
        }
        return command;
    }
}
