package dev.tenon.engine.measure;

import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.core.time.Lateness;
import dev.tenon.core.time.Times;
import dev.tenon.state.header.BufferState;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.StateDescriptor;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * Forecasts the steady size of each side of a join: its present rows per second, times the seconds for which the query
 * keeps a row. The forecast therefore holds while the state is still filling, and while the watermark is stalled.
 */
record StateSizeForecast(Pipeline pipeline, Header header, long nowMicros) {
    private static final int LEAST_ROWS = 10;

    /** Empty for rows that wait for a table, and while there are too few to tell by. */
    Optional<Report.Size> steady(Join join, Side side) {
        return steady(join, side, delayMicros(pipeline, Map.of()));
    }

    /** By what share the state would grow if a source had this watermark; empty while there is no forecast. */
    OptionalDouble growth(Source source, long watermarkMicros) {
        long present = steadyBytes(delayMicros(pipeline, Map.of()));
        long changed = steadyBytes(delayMicros(pipeline, Map.of(source.name(), watermarkMicros)));
        return present == 0 ? OptionalDouble.empty() : OptionalDouble.of((double) changed / present - 1);
    }

    private long steadyBytes(long delayMicros) {
        long bytes = 0;
        for (Join join : pipeline.plan().all(Join.class)) {
            for (Side side : Side.values()) {
                bytes += steady(join, side, delayMicros).map(Report.Size::bytes).orElse(0L);
            }
        }
        return bytes;
    }

    private Optional<Report.Size> steady(Join join, Side side, long delayMicros) {
        BufferState buffer = header.buffer(StateDescriptor.bufferName(join, side.input()));
        if (buffer.rows() < LEAST_ROWS) {
            return Optional.empty();
        }
        long oldest =
                buffer.segments.stream().mapToLong(each -> each.minTime).min().orElseThrow();
        long newest =
                buffer.segments.stream().mapToLong(each -> each.maxTime).max().orElseThrow();
        JoinForm form = join.form();
        OptionalLong keptMicros = keptMicros(join, side, delayMicros);
        if (form instanceof JoinForm.Window window) {
            // Its rows are kept under the start of their window.
            newest = Math.min(newest + window.sizeMicros(), header.greatestTime());
        } else if (form instanceof JoinForm.Retention) {
            newest = nowMicros;
        }
        if (keptMicros.isEmpty() || newest <= oldest) {
            return Optional.empty();
        }
        double factor = (double) Math.max(0, keptMicros.getAsLong()) / (newest - oldest);
        return Optional.of(new Report.Size(Math.round(buffer.rows() * factor), Math.round(buffer.bytes() * factor)));
    }

    /** How long a join of two streams keeps a row at most; empty for a join with a table. */
    static OptionalLong keptMicros(Join join, Side side, long delayMicros) {
        return join.form() instanceof JoinForm.Timed
                ? OptionalLong.of(join.keepMicros(side) + delayMicros)
                : join.retentionMicros();
    }

    /** How far the pipeline's watermark trails its rows, with some feeds' watermarks replaced. */
    static long delayMicros(Pipeline pipeline, Map<String, Long> replaced) {
        return pipeline.feeds().stream()
                .filter(new Lateness(pipeline.plan())::inWatermark)
                .mapToLong(feed -> replaced.getOrDefault(feed.name(), Times.micros(feed.watermark())))
                .max()
                .orElse(0);
    }
}
