package dev.tenon.bench.peers;

import dev.tenon.testkit.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;

/** A join from Kafka to Kafka. Its pipeline file and its Flink SQL are in {@code bench/peers/workloads}. */
enum Workload {
    INTERVAL(Payments::new, Engine.values()),
    TENFOLD(Payments::new, Engine.TENON),
    HALF_HOUR(Payments::new, Engine.TENON, Engine.FLINK_SQL),
    SKEW(Offers::new, Engine.TENON, Engine.FLINK_SQL),
    CHAIN(Receipts::new, Engine.TENON, Engine.FLINK_SQL),
    TEMPORAL(size -> new Customers(size, true), Engine.TENON, Engine.FLINK_SQL),
    /** Flink SQL has no lookup in a topic: its way to the same end is {@link #TEMPORAL}. */
    LOOKUP(size -> new Customers(size, false), Engine.TENON);

    @SuppressWarnings("ImmutableEnumChecker")
    private final IntFunction<Data> data;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<Engine> engines;

    Workload(IntFunction<Data> data, Engine... engines) {
        this.data = data;
        this.engines = List.of(engines);
    }

    Data data(int orders) {
        return data.apply(orders);
    }

    boolean runsOn(Engine engine) {
        return engines.contains(engine);
    }

    static Path file(String name) {
        return Project.root().resolve("bench/peers/workloads").resolve(name);
    }

    @Override
    public String toString() {
        return Options.word(this);
    }
}
