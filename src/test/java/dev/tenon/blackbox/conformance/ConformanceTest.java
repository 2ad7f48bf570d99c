package dev.tenon.blackbox.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.blackbox.Broker;
import dev.tenon.blackbox.Command;
import dev.tenon.blackbox.Event;
import dev.tenon.blackbox.NativeOnly;
import dev.tenon.blackbox.Replica;
import dev.tenon.blackbox.Sink;
import dev.tenon.testkit.Project;
import dev.tenon.testkit.RedisCluster;
import dev.tenon.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Plays the cases of src/test/conformance over HTTP. They advance in lockstep, since a tick reaches every pipeline. */
class ConformanceTest {
    private final ExecutorService senders = Executors.newFixedThreadPool(8);
    private final List<Replica> replicas = new ArrayList<>();
    private final Sink sink = Sink.start();
    private Runnable serverCrash = () -> {};

    @TempDir
    Path folder;

    @TestFactory
    @NativeOnly
    Stream<DynamicTest> inMemory() throws IOException {
        return play(Faults.inMemory(), List.of("--ephemeral"));
    }

    @TestFactory
    Stream<DynamicTest> onDisk() throws IOException {
        return play(Faults.onDisk(), List.of());
    }

    @TestFactory
    Stream<DynamicTest> onRedisWithReplicasAndRedelivery() throws IOException {
        try (RedisServer redis = RedisServer.start()) {
            return play(Faults.onRedis(), List.of("--redis", redis.url()));
        }
    }

    @TestFactory
    Stream<DynamicTest> onKvrocks() throws IOException {
        return playOnDurable(RedisServer.kvrocks());
    }

    @TestFactory
    Stream<DynamicTest> onValkey() throws IOException {
        return playOnDurable(RedisServer.valkey());
    }

    private Stream<DynamicTest> playOnDurable(RedisServer server) throws IOException {
        try (server) {
            serverCrash = server::restart;
            return play(Faults.onOtherServer(), List.of("--redis", server.url()));
        }
    }

    @TestFactory
    Stream<DynamicTest> inFourShardsOnACluster() throws IOException {
        try (RedisCluster cluster = RedisCluster.start()) {
            return play(
                    Faults.onCluster(),
                    List.of("--redis", cluster.nodes().get(0).url()));
        }
    }

    @AfterEach
    void stop() {
        senders.shutdownNow();
        replicas.forEach(Replica::close);
        sink.close();
    }

    private Stream<DynamicTest> play(Faults faults, List<String> storeOptions) throws IOException {
        List<Case> cases = read(faults);
        List<Path> pipelines = new ArrayList<>();
        for (Case each : cases) {
            pipelines.add(each.writePipeline(folder));
        }
        while (replicas.size() < faults.replicas()) {
            replicas.add(Replica.start(Command.tenon("serve", pipelines, "--tick-every", "never", storeOptions)
                    .env("K_SINK", sink.url())));
        }
        replicas.forEach(Replica::awaitReady);

        // One step more than the longest case has, in which nothing may come out.
        int lastStep = cases.stream().mapToInt(Case::steps).max().orElseThrow();
        Random random = new Random(faults.seed());
        for (int step = 0; step <= lastStep; step++) {
            sendAndTick(cases, step, faults, random);
            for (Case each : cases) {
                each.check(step, step == lastStep, sink, replicas.get(0));
            }
        }
        return cases.stream().map(each -> DynamicTest.dynamicTest(each.title(), each::verdict));
    }

    /** With kills, even steps lose a replica among their events, and odd steps during their tick; a durable server dies too. */
    private void sendAndTick(List<Case> cases, int step, Faults faults, Random random) {
        Broker broker = new Broker(replicas);
        List<CompletableFuture<Void>> sending = cases.stream()
                .map(each -> CompletableFuture.runAsync(() -> each.send(step, broker), senders))
                .toList();
        if (faults.kills() && step % 2 == 0) {
            crashOne(random);
        }
        sending.forEach(CompletableFuture::join);

        Random tickRandom = new Random(random.nextLong());
        CompletableFuture<Void> ticking =
                CompletableFuture.runAsync(() -> broker.deliver(Event.tick(), tickRandom), senders);
        if (faults.kills() && step % 2 == 1) {
            crashOne(random);
        }
        ticking.join();
    }

    private void crashOne(Random random) {
        LockSupport.parkNanos(Duration.ofMillis(random.nextInt(10, 200)).toNanos());
        serverCrash.run();
        replicas.get(random.nextInt(replicas.size())).restart();
    }

    private static List<Case> read(Faults faults) throws IOException {
        String glob = System.getProperty("conformance.cases", "*") + ".json";
        List<Case> cases = new ArrayList<>();
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(Project.root().resolve("src/test/conformance/cases"), glob)) {
            for (Path file : files) {
                cases.add(new Case(file, faults));
            }
        }
        assertThat(cases).as("cases named %s", glob).isNotEmpty();
        cases.sort(Comparator.comparing(Case::title));
        return cases;
    }
}
