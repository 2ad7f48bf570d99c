package dev.tenon.bench.peers;

import static dev.tenon.bench.peers.Engine.TENON;
import static dev.tenon.bench.peers.Measurement.Figure.EVENTS_PER_CPU_SECOND;
import static dev.tenon.bench.peers.Measurement.Figure.RESIDENT_MB;
import static dev.tenon.bench.peers.Measurement.Figure.WARM_EVENTS_PER_CPU_SECOND;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.bench.peers.Measurement.Figure;
import dev.tenon.bench.peers.Results.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** {@code make bench-report}: a results file as a Markdown table and a chart. A row that was not measured is left out. */
public final class Report {
    private final Results results;
    private final List<String> lines = new ArrayList<>(List.of(
            "| Measure | Against | Tenon | Other | Ratio | Warm | Goal | Orders | Runs |",
            "|---|---|--:|--:|--:|--:|--:|--:|--:|"));
    private final Chart chart = new Chart();

    Report(Results results) {
        this.results = results;
        for (Workload workload : Workload.values()) {
            speeds(workload);
        }
        Runs http = results.of(Options.HTTP, TENON);
        row(
                "HTTP, events per CPU-second",
                "a function that does nothing",
                EVENTS_PER_CPU_SECOND,
                http,
                results.of(Options.HTTP, HttpRuns.BARE),
                "≥ 0.5");
        row(
                "HTTP, p99 latency in ms",
                "Tenon with no join",
                Figure.P99_MILLIS,
                http,
                results.of(Options.HTTP, HttpRuns.NO_JOIN),
                "≤ 1.5");
        row(
                "Ten times the rows kept, CPU-seconds",
                "Tenon on `interval`",
                Figure.CPU_SECONDS,
                results.of(Workload.TENFOLD, TENON),
                results.of(Workload.INTERVAL, TENON, results.orders(Workload.TENFOLD)),
                "≤ 1");
        memory();
        Runs bytes = results.of(Options.BYTES, TENON);
        if (bytes.exist()) {
            add(
                    "| Redis bytes for a buffered row | | %.0f | | | | ≤ 64 | | %d |",
                    bytes.median(Figure.BYTES_PER_ROW), bytes.runs().size());
        }
        Runs many = results.of(Options.QUIET, QuietRuns.name(1000));
        Runs one = results.of(Options.QUIET, QuietRuns.name(1));
        if (many.exist() && one.exist()) {
            add(
                    "| 1,000 quiet pipelines, share of a core | one pipeline | %.1f%% | %.1f%% | | | | | %d |",
                    100 * many.median(Figure.CORES),
                    100 * one.median(Figure.CORES),
                    many.runs().size());
        }
    }

    public static void main(String[] arguments) throws IOException {
        Path file = Path.of(arguments[0]);
        if (!Files.exists(file)) {
            System.err.println(file + " is missing: run make bench-peers, or name another file as RESULTS");
            System.exit(2);
        }
        Report report = new Report(new Results(Measurement.read(file)));
        System.out.write((String.join("\n", report.lines()) + "\n").getBytes(UTF_8));
        System.out.flush();
        Files.writeString(Path.of(arguments[1]), report.chart.svg());
    }

    List<String> lines() {
        return lines;
    }

    private void speeds(Workload workload) {
        Runs tenon = results.of(workload, TENON);
        Workload peersWorkload = workload == Workload.LOOKUP ? Workload.TEMPORAL : workload;
        List<Chart.Bar> bars = new ArrayList<>();
        for (Engine engine : Engine.values()) {
            Runs runs = engine == TENON ? tenon : results.of(peersWorkload, engine, results.orders(workload));
            String name = name(engine) + (engine == TENON || peersWorkload == workload ? "" : ", temporal");
            if (runs.exist()) {
                bars.add(new Chart.Bar(name, runs.median(EVENTS_PER_CPU_SECOND), engine == TENON));
            }
            if (engine != TENON) {
                String goal =
                        workload != Workload.INTERVAL ? "≥ 2" : engine == Engine.FLINK_HANDWRITTEN ? "≥ 1.5" : "≥ 3";
                row("`" + workload + "`, events per CPU-second", name, EVENTS_PER_CPU_SECOND, tenon, runs, goal);
            }
        }
        if (bars.size() > 1) {
            chart.add(workload.toString(), bars);
        }
    }

    private void memory() {
        Stream.of(Engine.values())
                .filter(engine -> engine != TENON && results.leanest(engine).exist())
                .min(Comparator.comparingDouble(peer -> results.leanest(peer).median(RESIDENT_MB)))
                .ifPresent(peer -> row(
                        "Peak resident MB, with Redis",
                        name(peer) + ", heap of " + (int) results.leanest(peer).median(Figure.HEAP_MB) + " MB",
                        RESIDENT_MB,
                        results.of(Options.MEMORY, TENON),
                        results.leanest(peer),
                        "≤ 0.25"));
    }

    private void row(String measure, String against, Figure figure, Runs tenon, Runs other, String goal) {
        if (!tenon.exist() || !other.exist()) {
            return;
        }
        double warm = tenon.median(WARM_EVENTS_PER_CPU_SECOND) / other.median(WARM_EVENTS_PER_CPU_SECOND);
        add(
                "| %s | %s | %,.0f | %,.0f | **%.2f** | %s | %s | %,d | %d |",
                measure,
                against,
                tenon.median(figure),
                other.median(figure),
                tenon.median(figure) / other.median(figure),
                figure == EVENTS_PER_CPU_SECOND && !Double.isNaN(warm) ? String.format(Locale.ROOT, "%.2f", warm) : "",
                goal,
                tenon.runs().get(0).orders(),
                Math.min(tenon.runs().size(), other.runs().size()));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... values) {
        lines.add(String.format(Locale.ROOT, format, values));
    }

    private static String name(Engine engine) {
        return switch (engine) {
            case TENON -> "Tenon";
            case FLINK_SQL -> "Flink SQL";
            case FLINK_SQL_ROCKSDB -> "Flink SQL on RocksDB";
            case FLINK_HANDWRITTEN -> "Flink, hand-written";
            case KAFKA_STREAMS -> "Kafka Streams";
            case SPARK -> "Spark";
        };
    }
}
