package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.measure.Report;
import dev.tenon.state.Refusal;
import dev.tenon.tools.status.MetricSamples;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Exposes each pipeline's report as Micrometer meters, which a scrape creates and which cost nothing in between. */
final class Metrics {
    private static final String COUNTER = "_total";

    private record Series(String pipeline, String name, List<String> labels) {}

    private final MeterRegistry registry;
    private final Map<Series, Double> values = new ConcurrentHashMap<>();

    Metrics(MeterRegistry registry) {
        this.registry = registry;
    }

    synchronized void refresh(List<Pipeline> pipelines, Function<String, Report> reportOf) {
        boolean reachable = true;
        for (Pipeline pipeline : pipelines) {
            boolean up = false;
            try {
                // After one failure the others are not asked, or each would wait out its own timeout.
                up = reachable && read(reportOf.apply(pipeline.name()));
            } catch (Refusal refusal) {
                reachable = refusal.reason() != Refusal.Reason.STATE_UNREACHABLE;
            }
            String help = "1 if the state is in reach and the pipeline has no problem";
            set(pipeline.name(), new MetricSamples.Sample("tenon_up", help, List.of(), up ? 1 : 0));
        }
    }

    private boolean read(Report report) {
        String pipeline = report.status().name();
        Set<Series> found = MetricSamples.of(report).stream()
                .map(sample -> set(pipeline, sample))
                .collect(Collectors.toSet());
        // A labelled series that the report no longer has becomes NaN, so that its old value does not look current.
        values.replaceAll((series, value) ->
                series.pipeline().equals(pipeline) && !series.labels().isEmpty() && !found.contains(series)
                        ? Double.NaN
                        : value);
        return report.status().problems().isEmpty();
    }

    private Series set(String pipeline, MetricSamples.Sample sample) {
        Series series = new Series(pipeline, sample.name(), sample.labels());
        if (values.put(series, sample.value()) == null) {
            register(series, sample.help());
        }
        return series;
    }

    private void register(Series series, String help) {
        Tags tags = Tags.of(series.labels().toArray(String[]::new)).and("pipeline", series.pipeline());
        ToDoubleFunction<Map<Series, Double>> value = all -> requireNonNull(all.get(series));
        if (series.name().endsWith(COUNTER)) {
            FunctionCounter.builder(series.name(), values, value)
                    .tags(tags)
                    .description(help)
                    .register(registry);
        } else {
            Gauge.builder(series.name(), values, value)
                    .tags(tags)
                    .description(help)
                    .register(registry);
        }
    }
}
