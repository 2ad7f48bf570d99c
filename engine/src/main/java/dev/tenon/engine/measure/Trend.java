package dev.tenon.engine.measure;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.time.Times;
import dev.tenon.engine.task.ShardTask;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.FeedState;
import dev.tenon.state.header.Header;
import dev.tenon.state.header.HeaderCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The last half hour of a pipeline's totals. A period with no commit stores nothing, and repeats the one before. */
public final class Trend {
    public static final long PERIOD_MICROS = 5_000_000;

    private static final int PERIODS = 360;
    private static final StoredRing RING = new StoredRing("trend", PERIODS + 1);
    private static final String PERIOD = "trend:period";
    private static final String POINTS = "trend:points";

    /** The totals at the end of the period that starts at this time. */
    public record Point(long atMicros, long received, long results, long stateBytes, long watermarkMicros) {
        private Point plus(Point other) {
            return new Point(
                    atMicros,
                    received + other.received,
                    results + other.results,
                    stateBytes + other.stateBytes,
                    Math.max(watermarkMicros, other.watermarkMicros));
        }
    }

    private Trend() {}

    /** Stores the previous period's final totals, if this is the first commit of a new period. */
    public static void keep(Transaction transaction, byte @Nullable [] headerBefore) {
        Header header = transaction.header();
        long period = transaction.nowMicros() / PERIOD_MICROS;
        if (period <= header.number(PERIOD)) {
            return;
        }
        if (headerBefore != null && header.number(PERIOD) != 0) {
            Point point = pointOf(HeaderCodec.decode(headerBefore));
            ByteWriter out = new ByteWriter(48).signed(point.atMicros()).unsigned(point.received());
            out.unsigned(point.results()).unsigned(point.stateBytes()).signed(point.watermarkMicros());
            RING.write(transaction, Map.of(header.numbers.merge(POINTS, 1L, Long::sum), out.toArray()));
        }
        header.numbers.put(PERIOD, period);
    }

    /** One point for each period, oldest first; the last period is still running. */
    static List<Point> read(List<Store> shards, long nowMicros) {
        List<NavigableMap<Long, Point>> parts = shards.stream()
                .map(Trend::pointsOf)
                .filter(part -> !part.isEmpty())
                .toList();
        long last = Times.windowStart(nowMicros, PERIOD_MICROS);
        long first = parts.stream().mapToLong(NavigableMap::firstKey).min().orElse(Times.END);
        List<Point> points = new ArrayList<>();
        for (long at = Math.max(first, last - PERIODS * PERIOD_MICROS); at <= last; at += PERIOD_MICROS) {
            Point sum = new Point(at, 0, 0, 0, Times.BEGINNING);
            for (NavigableMap<Long, Point> part : parts) {
                Map.Entry<Long, Point> known = part.floorEntry(at);
                sum = known == null ? sum : sum.plus(known.getValue());
            }
            points.add(sum);
        }
        return points;
    }

    private static NavigableMap<Long, Point> pointsOf(Store store) {
        NavigableMap<Long, Point> points = new TreeMap<>();
        Header header = Reports.headerOf(store);
        if (header.number(PERIOD) == 0) {
            return points;
        }
        Point present = pointOf(header);
        points.put(present.atMicros(), present);
        for (byte[] bytes : requireNonNull(StoredRing.read(store, List.of(RING)).get(RING))) {
            ByteReader in = new ByteReader(bytes);
            Point point = new Point(in.signed(), in.unsigned(), in.unsigned(), in.unsigned(), in.signed());
            points.put(point.atMicros(), point);
        }
        return points;
    }

    private static Point pointOf(Header header) {
        long received = 0;
        for (FeedState feed : header.feeds.values()) {
            received += feed.accepted + feed.duplicate + feed.late + feed.rejected;
        }
        long at = header.number(PERIOD) * PERIOD_MICROS;
        long results = header.number(CounterNames.RESULTS);
        return new Point(at, received, results, ShardTask.stateBytes(header), header.shownWatermark());
    }
}
