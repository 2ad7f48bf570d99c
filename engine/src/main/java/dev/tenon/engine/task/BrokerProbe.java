package dev.tenon.engine.task;

import dev.tenon.core.time.Times;
import dev.tenon.engine.BrokerMark;
import dev.tenon.state.header.BarrierState;
import dev.tenon.state.header.BarrierState.Probe;
import dev.tenon.state.header.BarrierState.Way;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;

/**
 * Finds out whether marks work on a Broker: how many partitions it has, and whether the Trigger is ordered. Only a
 * mark that has come back decides anything, so an outage leaves the question open.
 *
 * <p>For the order, two marks go to one partition, and the first to come is refused once. An ordered Trigger brings it
 * again before the other.
 */
final class BrokerProbe {
    static final String NOT_KAFKA = "the Broker is not a Kafka broker";

    /** The probe is repeated this often, because a Trigger or a Broker can be changed at any time. */
    private static final long REPEAT_MICROS = 600_000_000;

    private static final long LEAST_RESEND_MICROS = 3_000_000;

    private BrokerProbe() {}

    /** Starts a probe if it is time for one, and gives those of its marks that are to be posted now. */
    static List<BrokerMark> toSend(BarrierState state, long incarnation, long now) {
        Probe probe = state.probe;
        if (probe == null) {
            if (state.way != Way.PROBING && now < state.probedAt + REPEAT_MICROS) {
                return List.of();
            }
            probe = start(state, now);
        }
        if (now < probe.sentAt + Math.max(LEAST_RESEND_MICROS, Barriers.pause(now - probe.startedAt))) {
            return List.of();
        }
        probe.startedAt = probe.sentAt == Times.BEGINNING ? now : probe.startedAt;
        probe.sentAt = now;
        List<BrokerMark> marks = new ArrayList<>();
        for (int i = 0; i < 2 && !probe.isOrdered; i++) {
            marks.add(BrokerMark.of(incarnation, BrokerMark.Kind.ORDER, now, i, PartitionKeys.OF_PROBE.get(0)));
        }
        for (String key : PartitionKeys.OF_PROBE) {
            if (!probe.partitions.containsKey(key)) {
                marks.add(BrokerMark.of(incarnation, BrokerMark.Kind.COUNT, now, marks.size(), key));
            }
        }
        return marks;
    }

    static boolean awaits(BarrierState state, BrokerMark mark) {
        return state.probe != null && mark.sentAtMicros() >= state.probe.startedAt;
    }

    /** Takes a mark that the probe awaits. Returns false if it is to be refused. */
    static boolean returned(BarrierState state, Probe probe, BrokerMark mark, BrokerMark.Position at, long now) {
        if (mark.kind() == BrokerMark.Kind.COUNT) {
            probe.partitions.put(mark.key(), at.partition());
        } else if (probe.isOrdered || mark.sentAtMicros() < probe.refusedSentAt) {
            return true;
        } else if (mark.sentAtMicros() > probe.refusedSentAt) {
            probe.refusedSentAt = mark.sentAtMicros();
            probe.refusedOffset = at.offset();
            probe.isOvertaken = false;
            return false;
        } else if (at.offset() > probe.refusedOffset) {
            // This does not prove disorder yet: in an outage, the refusal may have used up the first mark's last
            // attempt.
            probe.isOvertaken = true;
        } else if (probe.isOvertaken || at.offset() < probe.refusedOffset) {
            useWindow(state, "the Trigger is not ordered", now);
        } else {
            probe.isOrdered = true;
        }
        if (probe.isOrdered && probe.partitions.size() == PartitionKeys.OF_PROBE.size()) {
            conclude(state, probe, now);
        }
        return true;
    }

    /** Has the watermark wait until the partitions have been counted anew. */
    static void recount(BarrierState state, long now) {
        state.way = Way.PROBING;
        state.sent.clear();
        start(state, now);
    }

    static void useWindow(BarrierState state, String reason, long now) {
        end(state, Way.WINDOW, reason, now);
        state.returned.clear();
        state.sent.clear();
        state.passed = null;
    }

    private static Probe start(BarrierState state, long now) {
        Probe probe = new Probe();
        probe.startedAt = now;
        state.probe = probe;
        return probe;
    }

    private static void conclude(BarrierState state, Probe probe, long now) {
        OptionalInt count = PartitionKeys.count(probe.partitions);
        if (count.isEmpty() && !probe.isSecondTry) {
            // Partitions may have been added between two of its marks.
            start(state, now).isSecondTry = true;
        } else if (count.isEmpty()) {
            useWindow(state, "the Broker does not choose partitions by partitionkey as Kafka does", now);
        } else if (count.getAsInt() > PartitionKeys.MOST_PARTITIONS) {
            useWindow(state, "the Broker has more than " + PartitionKeys.MOST_PARTITIONS + " partitions", now);
        } else {
            if (count.getAsInt() != state.returned.size()) {
                state.sent.clear();
                state.returned.clear();
                state.returned.addAll(Collections.nCopies(count.getAsInt(), Times.BEGINNING));
            }
            end(state, Way.MARKS, "", now);
        }
    }

    private static void end(BarrierState state, Way way, String reason, long now) {
        state.way = way;
        state.reason = reason;
        state.probe = null;
        state.probedAt = now;
        state.failure = "";
    }
}
