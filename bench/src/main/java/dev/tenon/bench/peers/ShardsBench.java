package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** {@code make bench-shards}: what an event costs as shards and replicas are added, against the first layout named. */
public final class ShardsBench {
    private ShardsBench() {}

    public static void main(String[] arguments) throws IOException {
        Workload workload;
        List<Layout> layouts;
        int orders;
        int rounds;
        try {
            workload = Options.choose("WORKLOAD", arguments[0], List.of(Workload.values()))
                    .get(0);
            layouts = Stream.of(arguments[1].strip().split("[ ,]+"))
                    .map(Layout::parse)
                    .toList();
            orders = Options.count("ORDERS", arguments[2], 1000);
            rounds = Options.count("RUNS", arguments[3], 1);
        } catch (IllegalArgumentException wrongCall) {
            System.err.println(wrongCall.getMessage());
            System.exit(2);
            return;
        }
        Map<Layout, List<ShardsRun.Figures>> runs = new LinkedHashMap<>();
        // Each replica pays for its own start and compiling, so each is given as many orders.
        Map<Integer, Broker> byReplicas = new HashMap<>();
        try {
            for (int round = 0; round < rounds; round++) {
                for (Layout layout : layouts) {
                    Broker broker = byReplicas.computeIfAbsent(layout.replicas(), unused -> new Broker());
                    try (ShardsRun run = new ShardsRun(broker)) {
                        ShardsRun.Figures figures = run.measure(workload, orders * layout.replicas(), layout);
                        System.err.println(layout + " " + figures);
                        runs.computeIfAbsent(layout, unused -> new ArrayList<>())
                                .add(figures);
                    }
                }
            }
        } finally {
            byReplicas.values().forEach(Broker::close);
        }
        report(runs);
    }

    private static void report(Map<Layout, List<ShardsRun.Figures>> runs) {
        List<ShardsRun.Figures> first = runs.values().iterator().next();
        System.out.println(
                "| shards x replicas | CPU for an event, µs | once warm | masters' CPU, most/least | masters' input, most/least |");
        System.out.println("|---|---|---|---|---|");
        runs.forEach((layout, each) -> System.out.printf(
                Locale.ROOT,
                "| %s | %s | %s | %.2f | %.2f |%n",
                layout,
                beside(first, each, ShardsRun.Figures::micros),
                beside(first, each, ShardsRun.Figures::warmMicros),
                Usage.median(each, run -> spread(run.masterSeconds())),
                Usage.median(each, run -> spread(run.masterMegabytes()))));
    }

    private static String beside(
            List<ShardsRun.Figures> first, List<ShardsRun.Figures> runs, ToDoubleFunction<ShardsRun.Figures> figure) {
        double median = Usage.median(runs, figure);
        return String.format(Locale.ROOT, "%.2f (%+.0f%%)", median, 100 * (median / Usage.median(first, figure) - 1));
    }

    private static double spread(List<Double> loads) {
        return Collections.max(loads) / Collections.min(loads);
    }
}
