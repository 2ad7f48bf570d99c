package dev.tenon.state.header;

import dev.tenon.core.time.DelayLine;
import dev.tenon.core.time.FeedProgress;
import dev.tenon.state.Refusal;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.BarrierState.Barrier;
import dev.tenon.state.header.BarrierState.Probe;
import dev.tenon.state.header.BarrierState.Way;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** The stored form of the header. Its first byte is the format version of the pipeline's whole state. */
public final class HeaderCodec {
    /** An earlier format is read, and becomes this one at the next commit. */
    public static final int FORMAT = 4;

    /** The format of a state with no keyed state or timers, so that a Tenon which has neither can still run it. */
    public static final int FORMAT_OF_JOINS = 3;

    /** A way is stored as its place here, so a new one goes at the end. */
    private static final List<Way> WAYS = List.of(Way.PROBING, Way.MARKS, Way.WINDOW);

    private HeaderCodec() {}

    public static byte[] encode(Header header) {
        int format = header.paged.isEmpty() ? FORMAT_OF_JOINS : FORMAT;
        ByteWriter out = new ByteWriter(1024).oneByte(format).flag(header.placesKeysAsKafka);
        out.eightBytes(header.incarnation).flag(header.reset).unsigned(header.version);
        out.unsigned(header.shards).eightBytes(header.descriptor).text(header.stopped == null ? "" : header.stopped);
        out.signed(header.watermark).signed(header.tickedAt).signed(header.expiresAt);
        out.unsigned(header.lastSegment).unsigned(header.lastBatch);
        write(out, header.seenIds);
        out.named(header.feeds, feed -> write(out, feed));
        out.named(header.tables, table -> TableStateCodec.write(out, table));
        out.named(header.buffers, buffer -> write(out, buffer));
        if (format > FORMAT_OF_JOINS) {
            out.named(header.paged, paged -> write(out, paged));
        }
        out.named(header.numbers, out::signed);
        if (header.shards > 1) {
            out.each(header.channels.entrySet(), channel -> write(out.unsigned(channel.getKey()), channel.getValue()));
        }
        if (!header.histograms.isEmpty() || header.barriers != null) {
            out.named(header.histograms, histogram -> write(out, histogram));
        }
        if (header.barriers != null) {
            write(out, header.barriers);
        }
        return out.toArray();
    }

    public static Header decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        int format = in.oneByte();
        if (format < 1 || format > FORMAT) {
            throw Refusal.stopped(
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
        in.named(header.feeds, () -> readFeed(in, isOld));
        for (int left = in.count(); left > 0; left--) {
            String name = in.text();
            long greatest = header.feeds.getOrDefault(name, new FeedState()).progress.greatest;
            header.tables.put(name, isOld ? TableStateCodec.readOld(in, greatest) : TableStateCodec.read(in));
        }
        in.named(header.buffers, () -> readBuffer(in, isOld));
        if (format > FORMAT_OF_JOINS) {
            in.named(header.paged, () -> readPaged(in));
        }
        in.named(header.numbers, in::signed);
        for (int left = header.shards > 1 ? in.count() : 0; left > 0; left--) {
            read(in, header.channel(in.count()));
        }
        if (in.hasMore()) {
            in.named(
                    header.histograms,
                    () -> LongStream.range(0, in.count())
                            .map(bucket -> in.unsigned())
                            .toArray());
        }
        header.barriers = in.hasMore() ? readBarrierState(in) : null;
        return header;
    }

    /** Empty buckets at the end are left out. */
    private static void write(ByteWriter out, long[] histogram) {
        int length = histogram.length;
        while (length > 0 && histogram[length - 1] == 0) {
            length--;
        }
        out.unsigned(length);
        Arrays.stream(histogram, 0, length).forEach(out::unsigned);
    }

    private static void write(ByteWriter out, ExchangeChannel channel) {
        out.unsigned(channel.sent).unsigned(channel.cleared);
        Map<Long, Long> ranges = channel.received.endByStart();
        out.each(ranges.entrySet(), range -> out.unsigned(range.getKey()).unsigned(range.getValue()));
    }

    private static void read(ByteReader in, ExchangeChannel channel) {
        channel.sent = in.unsigned();
        channel.cleared = in.unsigned();
        for (int left = in.count(); left > 0; left--) {
            channel.received.add(in.unsigned(), in.unsigned());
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
        out.named(feed.splits, split -> {
            out.signed(split.nextOffset).signed(split.greatest).flag(split.isFile);
            out.unsigned(split.seenEnd).signed(split.grewAt).optional(split.last, last -> write(out, last));
        });
        out.named(feed.facts, out::signed);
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
        in.named(feed.splits, () -> {
            FeedState.SplitState split = new FeedState.SplitState();
            split.nextOffset = in.signed();
            split.greatest = in.signed();
            split.isFile = in.flag();
            if (!isOld) {
                split.seenEnd = in.unsigned();
                split.grewAt = in.signed();
                split.last = in.optional(() -> readLastRecord(in));
            }
            return split;
        });
        if (!isOld) {
            in.named(feed.facts, in::signed);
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
            out.unsigned(each.number).unsigned(each.buckets).unsigned(each.capacity);
            out.signed(each.baseTime).unsigned(each.added).unsigned(each.live).unsigned(each.bytes);
            out.signed(each.minTime).signed(each.maxTime).signed(each.sweptTo).signed(each.sweepingTo);
            out.unsigned(each.sweptBuckets).unsigned(each.sweptRows).eightBytes(each.changedBy);
        });
    }

    private static void write(ByteWriter out, PagedState paged) {
        out.oneByte(paged.kind.code).unsigned(paged.number).eightBytes(paged.changedBy);
        out.unsigned(paged.entries).unsigned(paged.bytes).unsigned(paged.lastPage);
        out.signed(paged.earliest).unsigned(paged.unsortedPages).unsigned(paged.unsorted);
    }

    private static PagedState readPaged(ByteReader in) {
        PagedState paged = new PagedState(PagedState.Kind.of(in.oneByte()));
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

    private static void write(ByteWriter out, BarrierState state) {
        out.oneByte(WAYS.indexOf(state.way)).text(state.reason).time(state.probedAt);
        out.time(state.notBefore).time(state.outageFrom).time(state.outageTo).text(state.failure);
        out.each(state.returned, out::time).each(state.sent, barrier -> write(out, barrier));
        write(out, state.next);
        out.optional(state.passed, passed -> write(out, passed)).optional(state.probe, probe -> write(out, probe));
    }

    private static BarrierState readBarrierState(ByteReader in) {
        BarrierState state = new BarrierState();
        state.way = WAYS.get(in.oneByte());
        state.reason = in.text();
        state.probedAt = in.time();
        state.notBefore = in.time();
        state.outageFrom = in.time();
        state.outageTo = in.time();
        state.failure = in.text();
        state.returned.addAll(in.each(in::time));
        state.sent.addAll(in.each(() -> readBarrier(in)));
        state.next = readBarrier(in);
        state.passed = in.optional(() -> readBarrier(in));
        state.probe = in.optional(() -> readProbe(in));
        return state;
    }

    private static void write(ByteWriter out, Barrier barrier) {
        out.time(barrier.atMicros()).named(barrier.readUpTo(), out::time);
    }

    private static Barrier readBarrier(ByteReader in) {
        return new Barrier(in.time(), in.named(new TreeMap<>(), in::time));
    }

    private static void write(ByteWriter out, Probe probe) {
        out.time(probe.startedAt).time(probe.sentAt).flag(probe.isSecondTry);
        out.named(probe.partitions, partition -> out.unsigned(partition));
        out.time(probe.refusedSentAt).unsigned(probe.refusedOffset);
        out.flag(probe.isOvertaken).flag(probe.isOrdered);
    }

    private static Probe readProbe(ByteReader in) {
        Probe probe = new Probe();
        probe.startedAt = in.time();
        probe.sentAt = in.time();
        probe.isSecondTry = in.flag();
        in.named(probe.partitions, in::count);
        probe.refusedSentAt = in.time();
        probe.refusedOffset = in.unsigned();
        probe.isOvertaken = in.flag();
        probe.isOrdered = in.flag();
        return probe;
    }
}
