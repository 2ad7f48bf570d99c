package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import dev.tenon.bench.peers.Measurement.Figure;
import dev.tenon.testkit.Child;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** One engine on one workload, from its start until the last result has come. */
final class KafkaRun {
    private static final long NUDGE_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private final Broker broker;
    private final Options options;
    private final Workload workload;
    private final Engine engine;
    private final List<Topic> inputs;
    private final Checker checker;
    private final String outputTopic = "results-" + System.currentTimeMillis();

    KafkaRun(Broker broker, Options options, Workload workload, Engine engine) {
        this.broker = broker;
        this.options = options;
        this.workload = workload;
        this.engine = engine;
        Data data = workload.data(options.orders());
        inputs = data.topics();
        checker = new Checker(data.results());
    }

    /** Stops an engine that has used more CPU than the limit. */
    Measurement measure(String name, int heapMegabytes, double cpuLimitSeconds) throws IOException {
        long events = broker.load(inputs);
        Path folder = Scratch.folder("peer");
        Path log = options.log(name, engine);
        ProcessBuilder command = engine.command(workload, heapMegabytes)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        command.environment().putAll(Map.of("KAFKA", broker.bootstrap(), "OUT_TOPIC", outputTopic));
        try (KafkaConsumer<byte[], byte[]> results = broker.watch(outputTopic);
                Meter meter = engine == Engine.TENON ? Meter.withRedis(command, log) : Meter.alone()) {
            Measurement run = new Measurement(name, engine, options.orders());
            try (Child child = Child.start(command)) {
                run = follow(run, events, results, meter, child, cpuLimitSeconds);
                if (engine == Engine.TENON) {
                    // With time to write a flight recording.
                    child.terminate();
                }
            }
            readToTheEnd(results);
            return (engine == Engine.TENON ? run : run.with(Figure.HEAP_MB, heapMegabytes)).checkedBy(checker);
        } finally {
            broker.keepOnlyInputs();
            Scratch.remove(folder);
        }
    }

    private Measurement follow(
            Measurement run,
            long events,
            KafkaConsumer<byte[], byte[]> results,
            Meter meter,
            Child child,
            double cpuLimitSeconds)
            throws IOException {
        long started = System.nanoTime();
        long progressed = started;
        long nudged = started;
        double halfwayCpuSeconds = Double.NaN;
        double halfway = 0;
        Usage usage = new Usage(0, 0, 0);
        while (!checker.isDecided()) {
            long now = System.nanoTime();
            if (poll(results)) {
                progressed = now;
            } else if (halfway > 0 && now - Math.max(progressed, nudged) > NUDGE_NANOS) {
                // Kafka Streams looks for due rows only when a record comes, and at most once a second.
                broker.sendSentinels(engine == Engine.KAFKA_STREAMS ? inputs : List.of());
                nudged = now;
            }
            if (!child.process().isAlive()
                    || now - progressed > PATIENCE_NANOS
                    || usage.cpuSeconds() > cpuLimitSeconds) {
                return run;
            }
            try {
                usage = Usage.of(child.process().toHandle(), started);
            } catch (IOException | NoSuchElementException hasJustEnded) {
                return run;
            }
            if (halfway == 0 && checker.progress() >= 0.5) {
                halfway = checker.progress();
                halfwayCpuSeconds = meter.cpuSeconds(usage);
            }
        }
        Measurement whole = meter.read(run, usage, events);
        double warmCpuSeconds = whole.get(Figure.CPU_SECONDS) - halfwayCpuSeconds;
        return halfway > 0 && halfway < 1
                ? whole.with(Figure.WARM_EVENTS_PER_CPU_SECOND, (1 - halfway) * events / warmCpuSeconds)
                : whole;
    }

    private boolean poll(KafkaConsumer<byte[], byte[]> results) {
        double before = checker.progress();
        results.poll(Duration.ofMillis(100)).forEach(record -> checker.check(record.value()));
        return checker.progress() > before;
    }

    /** Results that nobody expected may follow the last right one. */
    private void readToTheEnd(KafkaConsumer<byte[], byte[]> results) {
        Map<TopicPartition, Long> ends = results.endOffsets(results.assignment());
        while (ends.entrySet().stream().anyMatch(end -> results.position(end.getKey()) < end.getValue())) {
            poll(results);
        }
    }
}
