package dev.tenon.bench;

import java.util.Locale;

/** The benchmarks' report. */
final class Table {
    private Table() {}

    static void heading(Workload workload) {
        say(
                "%,d orders and %,d payments; Java %s, %d cores. Every row of every run is checked.%n",
                workload.orders(),
                workload.payments(),
                Runtime.version().feature(),
                Runtime.getRuntime().availableProcessors());
        say("%-24s %14s %11s %11s %8s", "", "events/CPU-s", "Tenon CPU-s", "Redis CPU-s", "wall s");
    }

    static void row(String label, Workload workload, Cost cost) {
        say(
                "%-24s %,14.0f %11.2f %11.2f %8.1f",
                label,
                workload.events() / cost.cpuSeconds(),
                cost.tenonCpuSeconds(),
                cost.redisCpuSeconds(),
                cost.wallSeconds());
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static void say(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
