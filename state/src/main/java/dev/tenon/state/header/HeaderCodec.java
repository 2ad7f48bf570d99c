package dev.tenon.state.header;

import dev.tenon.core.time.DelayLine;
import dev.tenon.core.time.FeedProgress;
import dev.tenon.state.Refusal;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** The stored form of the header. Its first byte is the format version of the pipeline's whole state. */
public final class HeaderCodec {
    /** An earlier format is read, and becomes this one at the next commit. */
    public static final int FORMAT = 4;

    /** The format of a state with no keyed state or timers, so that a Tenon which has neither can still run it. */
    public static final int FORMAT_OF_JOINS = 3;

    private HeaderCodec() {}

    public static byte[] encode(Header header) {
        int format = header.paged.isEmpty() ? FORMAT_OF_JOINS : FORMAT;
        ByteWriter out = new ByteWriter(1024).oneByte(format).flag(header.placesKeysAsKafka);
        out.eightBytes(header.incarnation).flag(header.reset).unsigned(header.version);
        out.unsigned(header.shards).eightBytes(header.descriptor).text(header.stopped == null ? "" : header.stopped);
        out.signed(header.watermark).signed(header.tickedAt).signed(header.expiresAt);
        out.unsigned(header.lastSegment).unsigned(header.lastBatch);
        write(out, header.seenIds);
        out.each(header.feeds.entrySet(), feed -> write(out.text(feed.getKey()), feed.getValue()));
        out.each(header.tables.entrySet(), table -> TableStateCodec.write(out.text(table.getKey()), table.getValue()));
        out.each(header.buffers.entrySet(), buffer -> write(out.text(buffer.getKey()), buffer.getValue()));
        if (format > FORMAT_OF_JOINS) {
            out.each(header.paged.entrySet(), paged -> write(out.text(paged.getKey()), paged.getValue()));
        }
        out.each(header.numbers.entrySet(), number -> out.text(number.getKey()).signed(number.getValue()));
        if (header.shards > 1) {
            out.each(header.routes.entrySet(), route -> write(out.unsigned(route.getKey()), route.getValue()));
        }
        if (!header.histograms.isEmpty() || header.barriers != null) {
            out.each(
                    header.histograms.entrySet(),
                    histogram -> write(out.text(histogram.getKey()), histogram.getValue()));
        }
        if (header.barriers != null) {
            BarrierStateCodec.write(out, header.barriers);
        }
        return out.toArray();
    }

    public static Header decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        int format = in.oneByte();
        if (format < 1 || format > FORMAT) {
            throw new Refusal(
                    Refusal.Reason.STOPPED,
                    "the state has format %d, and this Tenon reads up to %d; run the later Tenon that wrote it"
                            .formatted(format, FORMAT));
        }
        Header header = new Header();
        boolean isOld = format < 3;
        header.placesKeysAsKafka = isOld ? format == 2 : in.flag();
        header.incarnation = in.eightBytes();
        header.reset = in.flag();
        header.version = in.unsigned();
        header.shards = in.count();
        header.descriptor = in.eightBytes();
        String stopped = in.text();
        header.stopped = stopped.isEmpty() ? null : stopped;
        header.watermark = in.signed();
        header.tickedAt = in.signed();
        header.expiresAt = in.signed();
        header.lastSegment = in.unsigned();
        header.lastBatch = in.unsigned();
        read(in, header.seenIds);
        readNamed(in, header.feeds, () -> readFeed(in, isOld));
        for (int left = in.count(); left > 0; left--) {
            String name = in.text();
            long greatest = header.feeds.getOrDefault(name, new FeedState()).progress.greatest;
            header.tables.put(name, isOld ? TableStateCodec.readOld(in, greatest) : TableStateCodec.read(in));
        }
        readNamed(in, header.buffers, () -> readBuffer(in, isOld));
        if (format > FORMAT_OF_JOINS) {
            readNamed(in, header.paged, () -> readPaged(in));
        }
        readNamed(in, header.numbers, in::signed);
        for (int left = header.shards > 1 ? in.count() : 0; left > 0; left--) {
            read(in, header.route(in.count()));
        }
        if (in.hasMore()) {
            readNamed(in, header.histograms, () -> readHistogram(in));
        }
        header.barriers = in.hasMore() ? BarrierStateCodec.read(in) : null;
        return header;
    }

    /** Empty buckets at the end are left out. */
    private static void write(ByteWriter out, long[] histogram) {
        int length = histogram.length;
        while (length > 0 && histogram[length - 1] == 0) {
            length--;
        }
        out.unsigned(length);
        for (int i = 0; i < length; i++) {
            out.unsigned(histogram[i]);
        }
    }

    private static long[] readHistogram(ByteReader in) {
        long[] histogram = new long[in.count()];
        for (int i = 0; i < histogram.length; i++) {
            histogram[i] = in.unsigned();
        }
        return histogram;
    }

    private static void write(ByteWriter out, ExchangeChannel route) {
        out.unsigned(route.sent).unsigned(route.cleared);
        out.each(
                route.received.endByStart().entrySet(),
                range -> out.unsigned(range.getKey()).unsigned(range.getValue()));
    }

    private static void read(ByteReader in, ExchangeChannel route) {
        route.sent = in.unsigned();
        route.cleared = in.unsigned();
        for (int left = in.count(); left > 0; left--) {
            route.received.add(in.unsigned(), in.unsigned());
        }
    }

    private static <T> void readNamed(ByteReader in, Map<String, T> into, Supplier<T> readValue) {
        for (int left = in.count(); left > 0; left--) {
            into.put(in.text(), readValue.get());
        }
    }

    private static void write(ByteWriter out, DelayLine line) {
        out.each(line.samples(), sample -> out.signed(sample.at()).signed(sample.value()));
    }

    private static void read(ByteReader in, DelayLine line) {
        line.samples().addAll(in.each(() -> new DelayLine.Sample(in.signed(), in.signed())));
    }

    private static void write(ByteWriter out, FeedState feed) {
        FeedProgress progress = feed.progress;
        out.unsigned(feed.accepted).unsigned(feed.duplicate).unsigned(feed.late).unsigned(feed.rejected);
        out.signed(progress.greatest).signed(progress.reached).signed(progress.watermark);
        out.signed(progress.runningMicros).signed(progress.quietMicros).signed(progress.deliveredAt);
        write(out.flag(progress.ended), progress.recent);
        out.each(feed.splits.entrySet(), entry -> {
            FeedState.SplitState split = entry.getValue();
            out.text(entry.getKey())
                    .signed(split.nextOffset)
                    .signed(split.greatest)
                    .flag(split.isFile);
            out.unsigned(split.seenEnd).signed(split.grewAt).flag(split.last != null);
            if (split.last != null) {
                write(out, split.last);
            }
        });
        out.each(feed.facts.entrySet(), fact -> out.text(fact.getKey()).signed(fact.getValue()));
    }

    private static FeedState readFeed(ByteReader in, boolean isOld) {
        FeedState feed = new FeedState();
        FeedProgress progress = feed.progress;
        feed.accepted = in.unsigned();
        feed.duplicate = in.unsigned();
        feed.late = in.unsigned();
        feed.rejected = in.unsigned();
        progress.greatest = in.signed();
        progress.reached = in.signed();
        progress.watermark = in.signed();
        progress.runningMicros = in.signed();
        progress.quietMicros = in.signed();
        progress.deliveredAt = in.signed();
        progress.ended = in.flag();
        read(in, progress.recent);
        readNamed(in, feed.splits, () -> {
            FeedState.SplitState split = new FeedState.SplitState();
            split.nextOffset = in.signed();
            split.greatest = in.signed();
            split.isFile = in.flag();
            if (!isOld) {
                split.seenEnd = in.unsigned();
                split.grewAt = in.signed();
                split.last = in.flag() ? readLastRecord(in) : null;
            }
            return split;
        });
        if (!isOld) {
            readNamed(in, feed.facts, in::signed);
        }
        return feed;
    }

    private static void write(ByteWriter out, LastRecord last) {
        out.unsigned(last.offset()).unsigned(last.nextOffset() - last.offset());
        out.flag(last.leaderEpoch().isPresent());
        last.leaderEpoch().ifPresent(out::signed);
        out.signed(last.timestampMillis());
    }

    private static LastRecord readLastRecord(ByteReader in) {
        long offset = in.unsigned();
        long nextOffset = offset + in.unsigned();
        OptionalInt epoch = in.flag() ? OptionalInt.of((int) in.signed()) : OptionalInt.empty();
        return new LastRecord(offset, nextOffset, epoch, in.signed());
    }

    private static void write(ByteWriter out, BufferState buffer) {
        out.signed(buffer.keepFrom).each(buffer.segments, each -> {
            out.unsigned(each.number)
                    .unsigned(each.buckets)
                    .unsigned(each.capacity)
                    .signed(each.baseTime);
            out.unsigned(each.added).unsigned(each.live).unsigned(each.bytes);
            out.signed(each.minTime).signed(each.maxTime);
            out.signed(each.sweptTo)
                    .signed(each.sweepingTo)
                    .unsigned(each.sweptBuckets)
                    .unsigned(each.sweptRows);
            out.eightBytes(each.changedBy);
        });
    }

    private static void write(ByteWriter out, PagedState paged) {
        out.oneByte(paged.kind.ordinal()).unsigned(paged.number).eightBytes(paged.changedBy);
        out.unsigned(paged.entries).unsigned(paged.bytes).unsigned(paged.lastPage);
        out.signed(paged.earliest).unsigned(paged.unsortedPages).unsigned(paged.unsorted);
    }

    private static PagedState readPaged(ByteReader in) {
        PagedState paged = new PagedState(PagedState.Kind.values()[in.oneByte()]);
        paged.number = in.unsigned();
        paged.changedBy = in.eightBytes();
        paged.entries = in.unsigned();
        paged.bytes = in.unsigned();
        paged.lastPage = in.unsigned();
        paged.earliest = in.signed();
        paged.unsortedPages = in.count();
        paged.unsorted = in.count();
        return paged;
    }

    private static BufferState readBuffer(ByteReader in, boolean isOld) {
        BufferState buffer = new BufferState();
        buffer.keepFrom = in.signed();
        buffer.segments.addAll(in.each(() -> {
            Segment segment = new Segment(in.unsigned(), in.count(), in.unsigned(), in.signed());
            segment.added = in.unsigned();
            segment.live = in.unsigned();
            segment.bytes = in.unsigned();
            segment.minTime = in.signed();
            segment.maxTime = in.signed();
            segment.sweptTo = in.signed();
            segment.sweepingTo = in.signed();
            segment.sweptBuckets = in.count();
            segment.sweptRows = isOld ? 0 : in.count();
            segment.changedBy = in.eightBytes();
            return segment;
        }));
        return buffer;
    }
}
