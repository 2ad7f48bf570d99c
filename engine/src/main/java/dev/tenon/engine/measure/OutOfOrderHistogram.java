package dev.tenon.engine.measure;

import dev.tenon.core.spec.Feed;
import dev.tenon.state.header.Header;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A histogram of how far a source's rows came behind its earlier ones. Rows that come in order are not counted. */
public final class OutOfOrderHistogram {
    /** Each bucket's upper bound; a last bucket has the rest. Counts are stored by position, so these never change. */
    private static final long[] BOUNDS_MICROS = LongStream.concat(
                    LongStream.of(10, 20, 50, 100, 200, 500),
                    LongStream.of(
                                    1, 2, 3, 5, 8, 10, 12, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800, 3600,
                                    7200, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800, 2_592_000)
                            .map(seconds -> seconds * 1000))
            .map(millis -> millis * 1000)
            .toArray();

    /** By a value's leading zeros, the first bucket that it can be in. */
    private static final int[] FIRST_BUCKET = IntStream.range(0, Long.SIZE)
            .map(zeros -> (int) LongStream.of(BOUNDS_MICROS)
                    .filter(bound -> bound < Long.MIN_VALUE >>> zeros)
                    .count())
            .toArray();

    private final Header header;
    private final String source;
    private long @Nullable [] counts;

    public OutOfOrderHistogram(Header header, Feed source) {
        this.header = header;
        this.source = source.name();
    }

    /** Counts a row under the least watermark that is sure to keep it. */
    public void note(long behindMicros) {
        if (behindMicros <= 0) {
            return;
        }
        if (counts == null) {
            counts = header.histogram(source, BOUNDS_MICROS.length + 1);
        }
        int bucket = FIRST_BUCKET[Long.numberOfLeadingZeros(behindMicros)];
        while (bucket < BOUNDS_MICROS.length && behindMicros > BOUNDS_MICROS[bucket]) {
            bucket++;
        }
        counts[bucket]++;
    }

    /** For a watermark of zero and of each bound, how many of the source's rows it would have kept. */
    NavigableMap<Long, Long> keptByWatermark(long rows) {
        long[] all = header.histogram(source, BOUNDS_MICROS.length + 1);
        NavigableMap<Long, Long> kept = new TreeMap<>();
        long sum = rows - LongStream.of(all).sum();
        kept.put(0L, sum);
        for (int bucket = 0; bucket < BOUNDS_MICROS.length; bucket++) {
            sum += all[bucket];
            kept.put(BOUNDS_MICROS[bucket], sum);
        }
        return kept;
    }
}
