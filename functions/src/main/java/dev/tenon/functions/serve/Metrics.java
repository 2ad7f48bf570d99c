package dev.tenon.functions.serve;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.Refusal;
import dev.tenon.engine.Status;
import dev.tenon.join.spec.Pipeline;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Each pipeline's status as meters. They are made at the first scrape, and cost nothing between scrapes. */
final class Metrics {
    /** A pipeline as the last scrape that reached its store found it. */
    private static final class Reading {
        volatile @Nullable Status status;
        volatile boolean up;
    }

    private final MeterRegistry registry;
    private final Map<String, Reading> readings = new HashMap<>();

    Metrics(MeterRegistry registry) {
        this.registry = registry;
    }

    synchronized void refresh(List<Pipeline> pipelines, Function<String, Status> statusOf) {
        boolean reachable = true;
        for (Pipeline pipeline : pipelines) {
            Reading reading = readings.computeIfAbsent(pipeline.name(), this::registerUp);
            try {
                // After one failure the others are not asked, or each would wait out its own timeout.
                reading.up = reachable && read(reading, statusOf.apply(pipeline.name()));
            } catch (Refusal refusal) {
                reading.up = false;
                reachable = refusal.reason() != Refusal.Reason.STATE_UNREACHABLE;
            }
        }
    }

    private boolean read(Reading reading, Status status) {
        boolean first = reading.status == null;
        reading.status = status;
        if (first) {
            register(reading, status);
        }
        return status.stopped() == null;
    }

    private Reading registerUp(String pipeline) {
        Reading reading = new Reading();
        Gauge.builder("tenon.up", reading, last -> last.up ? 1 : 0)
                .tag("pipeline", pipeline)
                .description("1 if the state is in reach and the pipeline has not stopped")
                .register(registry);
        return reading;
    }

    private void register(Reading reading, Status first) {
        Tags tags = Tags.of("pipeline", first.name());
        counter("tenon.results", "Results", tags, reading, Status::results);
        counter("tenon.unmatched", "Results in which a join found no partner", tags, reading, Status::unmatched);
        counter(
                "tenon.expression.failures",
                "Expressions that failed and gave NULL",
                tags,
                reading,
                Status::expressionFailures);
        counter("tenon.set.aside", "Outputs that the sink refused for good", tags, reading, Status::setAside);
        gauge("tenon.state.rows", "Buffered stream rows", tags, reading, Status::stateRows);
        gauge("tenon.state.bytes", "Size of the state", tags, reading, Status::stateBytes);
        gauge("tenon.outbox.bytes", "Output that the sink has not yet taken", tags, reading, Status::outboxBytes);
        gauge(
                "tenon.watermark.seconds",
                "The watermark, in seconds since the epoch",
                tags,
                reading,
                status -> seconds(status.watermarkMicros()));
        first.sources()
                .keySet()
                .forEach(name -> registerFeed(
                        tags.and("feed", name),
                        reading,
                        status -> requireNonNull(status.sources().get(name))));
        first.tables()
                .keySet()
                .forEach(name -> registerFeed(
                        tags.and("feed", name),
                        reading,
                        status -> requireNonNull(status.tables().get(name))));
    }

    private void registerFeed(Tags tags, Reading reading, Function<Status, Status.FeedStatus> feed) {
        Map<String, ToLongFunction<Status.FeedStatus>> outcomes = Map.of(
                "accepted", Status.FeedStatus::accepted,
                "duplicate", Status.FeedStatus::duplicate,
                "late", Status.FeedStatus::late,
                "rejected", Status.FeedStatus::rejected);
        outcomes.forEach((outcome, count) -> counter(
                "tenon.events",
                "Rows and changes received, by what became of them",
                tags.and("outcome", outcome),
                reading,
                status -> count.applyAsLong(feed.apply(status))));
        gauge(
                "tenon.feed.watermark.seconds",
                "A feed's own watermark, in seconds since the epoch",
                tags,
                reading,
                status -> seconds(feed.apply(status).watermarkMicros()));
    }

    private static double seconds(OptionalLong micros) {
        return micros.isPresent() ? micros.getAsLong() / 1e6 : Double.NaN;
    }

    private void counter(String name, String help, Tags tags, Reading reading, ToDoubleFunction<Status> value) {
        FunctionCounter.builder(name, reading, last -> value.applyAsDouble(requireNonNull(last.status)))
                .tags(tags)
                .description(help)
                .register(registry);
    }

    private void gauge(String name, String help, Tags tags, Reading reading, ToDoubleFunction<Status> value) {
        Gauge.builder(name, reading, last -> value.applyAsDouble(requireNonNull(last.status)))
                .tags(tags)
                .description(help)
                .register(registry);
    }
}
