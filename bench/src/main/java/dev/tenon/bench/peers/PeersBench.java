package dev.tenon.bench.peers;

import dev.tenon.bench.StateSize;
import dev.tenon.bench.peers.Measurement.Figure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code make bench-peers}: round by round, so that a busy spell on the machine falls on all engines. */
public final class PeersBench implements AutoCloseable {
    private static final List<Integer> HEAPS_MB = List.of(32, 64, 128, 256, 512, 1024);

    private static final int AMPLE_HEAP_MB = 4096;

    private final Options options;
    /** Each engine's latest run of {@code interval} on the ample heap. */
    private final Map<Engine, Measurement> ample = new EnumMap<>(Engine.class);
    /** Later rounds go straight to it. */
    private final Map<Engine, Integer> leastHeaps = new EnumMap<>(Engine.class);

    private @Nullable Broker broker;
    private boolean allRight = true;

    private PeersBench(Options options) {
        this.options = options;
    }

    public static void main(String[] arguments) throws IOException {
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException wrongCall) {
            System.err.println(wrongCall.getMessage());
            System.exit(2);
            return;
        }
        Files.createDirectories(options.results().getParent());
        boolean allRight;
        try (PeersBench bench = new PeersBench(options)) {
            for (int round = 0; round < options.runs(); round++) {
                for (String workload : options.workloads()) {
                    bench.run(workload);
                }
            }
            allRight = bench.allRight;
        }
        System.exit(allRight ? 0 : 1);
    }

    private void run(String name) throws IOException {
        switch (name) {
            case Options.HTTP -> new HttpRuns(options).measure(this::record);
            case Options.QUIET -> new QuietRuns(options).measure(this::record);
            case Options.BYTES ->
                record(new Measurement(name, Engine.TENON, options.orders())
                        .with(
                                Figure.BYTES_PER_ROW,
                                StateSize.measure(options.orders()).bytesPerRow()));
            case Options.MEMORY -> {
                for (Engine engine : options.engines()) {
                    measureMemory(engine);
                }
            }
            default -> {
                for (Workload workload : Workload.values()) {
                    for (Engine engine : options.engines()) {
                        if (workload.toString().equals(name) && workload.runsOn(engine)) {
                            measureSpeed(workload, engine);
                        }
                    }
                }
            }
        }
    }

    private void measureSpeed(Workload workload, Engine engine) throws IOException {
        Measurement run = on(workload, engine).measure(workload.toString(), AMPLE_HEAP_MB, Double.MAX_VALUE);
        record(run);
        if (workload == Workload.INTERVAL && run.fault() == null) {
            ample.put(engine, run);
        }
    }

    /** Grows a peer's heap until it finishes with at most a fifth more CPU than on the ample one. */
    private void measureMemory(Engine engine) throws IOException {
        if (engine == Engine.TENON) {
            record(on(Workload.INTERVAL, engine).measure(Options.MEMORY, 0, Double.MAX_VALUE));
            return;
        }
        if (!ample.containsKey(engine)) {
            measureSpeed(Workload.INTERVAL, engine);
        }
        Measurement best = ample.get(engine);
        if (best == null) {
            return;
        }
        for (int heap : HEAPS_MB) {
            if (heap >= leastHeaps.getOrDefault(engine, 0)) {
                Measurement run =
                        on(Workload.INTERVAL, engine).measure(Options.MEMORY, heap, 1.2 * best.get(Figure.CPU_SECONDS));
                // A heap that is too small is what is looked for, and no fault of the benchmark.
                append(run);
                if (run.fault() == null) {
                    leastHeaps.put(engine, heap);
                    return;
                }
            }
        }
    }

    private KafkaRun on(Workload workload, Engine engine) {
        if (broker == null) {
            broker = new Broker();
        }
        return new KafkaRun(broker, options, workload, engine);
    }

    private void append(Measurement run) {
        System.err.println(run);
        try {
            run.appendTo(options.results());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void record(Measurement run) {
        append(run);
        if (run.fault() != null) {
            allRight = false;
            System.err.println("The run's output is in " + options.log(run.workload(), run.engine()));
        }
    }

    @Override
    public void close() {
        if (broker != null) {
            broker.close();
        }
    }
}
