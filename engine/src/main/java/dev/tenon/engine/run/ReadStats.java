package dev.tenon.engine.run;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.engine.Input;
import dev.tenon.state.Clock;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** What has been read from one feed in this run: enough to merge by time, and to say why rows were lost. */
public final class ReadStats {
    private final Feed feed;
    private final Clock clock;
    private final int timeColumn;
    private final long maxAheadMicros;
    private long latestAllowedMicros = Long.MIN_VALUE;
    private long greatestMicros = Long.MIN_VALUE;
    private long disorderMicros;
    private long rows;
    private long withoutTime;
    private long tooFarAhead;
    private long firstTooFarAheadMicros;
    private long unreadable;
    private String firstReason = "";

    ReadStats(Feed feed, Clock clock) {
        this.feed = feed;
        this.clock = clock;
        timeColumn = feed instanceof Source ? feed.time().orElse(-1) : -1;
        maxAheadMicros = feed instanceof Source source ? TimeUnit.MICROSECONDS.convert(source.maxAhead()) : 0;
    }

    void note(Input input) {
        rows++;
        if (input instanceof Input.StreamRow row && isTimed()) {
            if (row.values()[timeColumn] instanceof Long micros) {
                noteTime(micros);
            } else {
                withoutTime++;
            }
        } else if (input instanceof Input.Unreadable bad && unreadable++ == 0) {
            firstReason = bad.reason();
        }
    }

    private void noteTime(long micros) {
        if (micros > latestAllowedMicros) {
            latestAllowedMicros = AlignedInputs.saturatedSum(clock.nowMicros(), maxAheadMicros);
        }
        if (micros > latestAllowedMicros) {
            // The engine rejects this row. Were its time counted, the rest of its file would be read last.
            if (tooFarAhead++ == 0) {
                firstTooFarAheadMicros = micros;
            }
        } else if (micros > greatestMicros) {
            greatestMicros = micros;
        } else {
            disorderMicros = Math.max(disorderMicros, greatestMicros - micros);
        }
    }

    boolean isTimed() {
        return timeColumn >= 0;
    }

    /** Returns the greatest event time read, or the least possible time before the first. */
    long positionMicros() {
        return greatestMicros;
    }

    public Feed feed() {
        return feed;
    }

    public long rows() {
        return rows;
    }

    public OptionalLong greatestMicros() {
        return greatestMicros == Long.MIN_VALUE ? OptionalLong.empty() : OptionalLong.of(greatestMicros);
    }

    /** The furthest that a row was behind the earlier rows: the least watermark under which none is late. */
    public long disorderMicros() {
        return disorderMicros;
    }

    public long withoutTime() {
        return withoutTime;
    }

    public long tooFarAhead() {
        return tooFarAhead;
    }

    public long firstTooFarAheadMicros() {
        return firstTooFarAheadMicros;
    }

    public long unreadable() {
        return unreadable;
    }

    public String firstReason() {
        return firstReason;
    }
}
