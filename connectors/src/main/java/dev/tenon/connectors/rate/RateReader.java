package dev.tenon.connectors.rate;

import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.connector.PollableSource;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.SourceDecoder;
import dev.tenon.engine.decode.TypedRecord;
import dev.tenon.engine.run.AlignedInputs;
import dev.tenon.state.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** Generates a {@code rate} source's rows as the offsets of one split, so later runs and replicas share the count. */
final class RateReader implements PollableSource {
    private static final Split SPLIT = new Split("rate", false);
    private static final long POLL_MICROS = 100_000;
    private static final long SECOND = Timestamps.MICROS_PER_SECOND;

    private final Source source;
    private final int perSecond;
    private final Clock clock;
    private final SourceDecoder decoder;

    private long firstValue;
    private long startMicros;
    private long made;

    RateReader(Source source, RateFrom rate, Clock clock) {
        this.source = source;
        this.perSecond = rate.rowsPerSecond();
        this.clock = clock;
        this.decoder = new SourceDecoder(source);
    }

    @Override
    public void begin(Engine engine) {
        firstValue = engine.status().feed(source).offsets().getOrDefault(SPLIT.name(), 0L);
        startMicros = clock.nowMicros();
    }

    /** Rows that fell due while the engine was busy come at once, each with the time at which it was due. */
    @Override
    public List<Input> take() {
        if (nextMicros() > clock.nowMicros()) {
            clock.sleep(POLL_MICROS);
        }
        long nowMicros = clock.nowMicros();
        List<Input> rows = new ArrayList<>();
        for (; nextMicros() <= nowMicros && rows.size() < AlignedInputs.BATCH_INPUTS; made++) {
            long value = firstValue + made;
            rows.add(decoder.decode(
                    new Origin.Offset(SPLIT, value),
                    new TypedRecord()
                            .add("value", value)
                            .add("timestamp", Instant.EPOCH.plus(nextMicros(), ChronoUnit.MICROS)),
                    FeedDecoder.NO_ATTRIBUTES));
        }
        return rows;
    }

    private long nextMicros() {
        return startMicros + made / perSecond * SECOND + made % perSecond * SECOND / perSecond;
    }
}
