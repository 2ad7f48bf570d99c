package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import dev.tenon.testkit.Child;
import dev.tenon.testkit.RedisCluster;
import dev.tenon.testkit.RedisServer;
import dev.tenon.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Some replicas of Tenon on one workload, with its state in some shards on a Redis Cluster of three masters. */
final class ShardsRun implements AutoCloseable {
    private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(3);
    private static final Duration POLL = Duration.ofMillis(100);

    /**
     * @param warmMicros CPU for an event once half of the results have come
     * @param masterSeconds each master's CPU
     * @param masterMegabytes what each master has received
     */
    record Figures(
            double micros,
            double warmMicros,
            List<Double> replicaSeconds,
            List<Double> masterSeconds,
            List<Double> masterMegabytes) {}

    private record Output(String topic, KafkaConsumer<byte[], byte[]> results, Checker checker) {}

    private final RedisCluster cluster = RedisCluster.start();
    private final Path folder = Scratch.folder("shards");
    private final List<Output> outputs = new ArrayList<>();
    private final List<Child> replicas = new ArrayList<>();
    private final Broker broker;

    ShardsRun(Broker broker) {
        this.broker = broker;
        cluster.nodes().forEach(master -> master.cli("CONFIG", "SET", "appendonly", "yes"));
    }

    Figures measure(Workload workload, int orders, Layout layout) throws IOException {
        Data data = workload.data(orders);
        long events = broker.load(data.topics()) * layout.pipelines();
        Path file = Files.writeString(
                folder.resolve("pipeline.yaml"),
                "shards: " + layout.shards() + "\n" + Files.readString(Workload.file(workload + ".yaml")));
        while (outputs.size() < layout.pipelines()) {
            String topic = "results-" + outputs.size() + "-" + System.currentTimeMillis();
            outputs.add(new Output(topic, broker.watch(topic), new Checker(data.results())));
        }
        for (Output output : outputs) {
            for (int replica = 0; replica < layout.replicas(); replica++) {
                ProcessBuilder command = Engine.tenon(
                        "run",
                        file.toString(),
                        "--redis",
                        cluster.nodes().get(0).url());
                command.environment().putAll(Map.of("KAFKA", broker.bootstrap(), "OUT_TOPIC", output.topic()));
                replicas.add(Child.start(command.inheritIO()));
            }
        }
        follow(() -> progress() >= 0.5);
        double halfway = progress();
        double halfwaySeconds =
                sum(replicaSeconds()) + sum(cpuSeconds(cluster.nodes().stream().map(RedisServer::process)));
        follow(() -> outputs.stream().allMatch(output -> output.checker().isDecided()));
        outputs.forEach(output -> output.checker().fault().ifPresent(fault -> {
            throw new IllegalStateException(fault);
        }));
        List<Double> replicaSeconds = replicaSeconds();
        List<Double> masterSeconds =
                cluster.nodes().stream().map(Usage::cpuSecondsOf).toList();
        double seconds = sum(replicaSeconds) + sum(masterSeconds);
        return new Figures(
                1e6 * seconds / events,
                1e6 * (seconds - halfwaySeconds) / events / (1 - halfway),
                replicaSeconds,
                masterSeconds,
                cluster.nodes().stream()
                        .map(master -> Long.parseLong(master.info("total_net_input_bytes")) / 1e6)
                        .toList());
    }

    private double progress() {
        return outputs.stream()
                .mapToDouble(output -> output.checker().progress())
                .average()
                .orElseThrow();
    }

    private void follow(BooleanSupplier enough) {
        long progressed = System.nanoTime();
        while (!enough.getAsBoolean()
                && System.nanoTime() - progressed < PATIENCE_NANOS
                && replicas.stream().allMatch(replica -> replica.process().isAlive())) {
            for (Output output : outputs) {
                ConsumerRecords<byte[], byte[]> records = output.results().poll(POLL.dividedBy(outputs.size()));
                records.forEach(record -> output.checker().check(record.value()));
                progressed = records.isEmpty() ? progressed : System.nanoTime();
            }
        }
    }

    private List<Double> replicaSeconds() throws IOException {
        return cpuSeconds(replicas.stream().map(replica -> replica.process().toHandle()));
    }

    private static List<Double> cpuSeconds(Stream<ProcessHandle> processes) throws IOException {
        List<Double> seconds = new ArrayList<>();
        for (ProcessHandle process : processes.toList()) {
            seconds.add(Usage.of(process, 0).cpuSeconds());
        }
        return seconds;
    }

    private static double sum(List<Double> values) {
        return values.stream().mapToDouble(Double::doubleValue).sum();
    }

    @Override
    public void close() {
        // With time to write a flight recording.
        replicas.forEach(Child::terminate);
        outputs.forEach(output -> output.results().close());
        cluster.close();
        broker.keepOnlyInputs();
        Scratch.remove(folder);
    }
}
