package dev.tenon.state.header;

import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.BarrierState.Barrier;
import dev.tenon.state.header.BarrierState.Probe;
import dev.tenon.state.header.BarrierState.Way;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The stored form of a {@link BarrierState}. */
final class BarrierStateCodec {
    /** A way is stored as its place here, so a new one goes at the end. */
    private static final List<Way> WAYS = List.of(Way.PROBING, Way.MARKS, Way.WINDOW);

    private BarrierStateCodec() {}

    static void write(ByteWriter out, BarrierState state) {
        out.oneByte(WAYS.indexOf(state.way))
                .text(state.reason)
                .time(state.probedAt)
                .time(state.notBefore);
        out.time(state.outageFrom).time(state.outageTo).text(state.failure);
        out.each(state.returned, out::time).each(state.sent, barrier -> write(out, barrier));
        write(out, state.next);
        out.flag(state.passed != null);
        if (state.passed != null) {
            write(out, state.passed);
        }
        out.flag(state.probe != null);
        if (state.probe != null) {
            write(out, state.probe);
        }
    }

    static BarrierState read(ByteReader in) {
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
        state.passed = in.flag() ? readBarrier(in) : null;
        state.probe = in.flag() ? readProbe(in) : null;
        return state;
    }

    private static void write(ByteWriter out, Barrier barrier) {
        out.time(barrier.atMicros());
        out.each(barrier.readUpTo().entrySet(), feed -> out.text(feed.getKey()).time(feed.getValue()));
    }

    private static Barrier readBarrier(ByteReader in) {
        long at = in.time();
        Map<String, Long> readUpTo = new TreeMap<>();
        for (int left = in.count(); left > 0; left--) {
            readUpTo.put(in.text(), in.time());
        }
        return new Barrier(at, readUpTo);
    }

    private static void write(ByteWriter out, Probe probe) {
        out.time(probe.startedAt).time(probe.sentAt).flag(probe.isSecondTry);
        out.each(probe.partitions.entrySet(), key -> out.text(key.getKey()).unsigned(key.getValue()));
        out.time(probe.refusedSentAt).unsigned(probe.refusedOffset);
        out.flag(probe.isOvertaken).flag(probe.isOrdered);
    }

    private static Probe readProbe(ByteReader in) {
        Probe probe = new Probe();
        probe.startedAt = in.time();
        probe.sentAt = in.time();
        probe.isSecondTry = in.flag();
        for (int left = in.count(); left > 0; left--) {
            probe.partitions.put(in.text(), in.count());
        }
        probe.refusedSentAt = in.time();
        probe.refusedOffset = in.unsigned();
        probe.isOvertaken = in.flag();
        probe.isOrdered = in.flag();
        return probe;
    }
}
