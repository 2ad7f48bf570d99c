package dev.tenon.bench.peers;

import dev.tenon.bench.Usage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** {@code make bench-shards}: what an event costs as shards and replicas are added, against the first layout named. */
public final class ShardsBench {
    private ShardsBench() {}

    public static void main(String[] arguments) throws IOException {
        Workload workload = Options.choose("WORKLOAD", arguments[0], List.of(Workload.values()))
                .get(0);
        if (!arguments[1].matches("[1-9]\\d?x[1-9]( [1-9]\\d?x[1-9])*")) {
            System.err.println("LAYOUTS is a list of SHARDSxREPLICAS, such as '1x1 16x4'");
            System.exit(2);
        }
        int orders = Options.count("ORDERS", arguments[2], 1000);
        Map<String, List<ShardsRun.Figures>> runs = new LinkedHashMap<>();
        try (Broker broker = new Broker()) {
            for (int round = Options.count("RUNS", arguments[3], 1); round > 0; round--) {
                for (String layout : arguments[1].split(" ", -1)) {
                    String[] counts = layout.split("x", -1);
                    try (ShardsRun run = new ShardsRun(broker)) {
                        ShardsRun.Figures figures =
                                run.measure(workload, orders, Integer.parseInt(counts[0]), Integer.parseInt(counts[1]));
                        System.err.println(layout + " " + figures);
                        runs.computeIfAbsent(layout, unused -> new ArrayList<>())
                                .add(figures);
                    }
                }
            }
        }
        report(runs);
    }

    private static void report(Map<String, List<ShardsRun.Figures>> runs) {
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
