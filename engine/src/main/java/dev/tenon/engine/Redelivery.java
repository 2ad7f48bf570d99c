package dev.tenon.engine;

import dev.tenon.core.time.Times;
import dev.tenon.engine.measure.Stalls;
import dev.tenon.state.header.BarrierState;
import dev.tenon.state.header.BarrierState.Way;
import dev.tenon.state.header.Header;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a status that shows how the watermark allows for a broker's retries.
 *
 * @param partitions zero until marks have counted them
 * @param awaitedPartitions those on which a mark is awaited
 * @param awaitedSinceMicros when the oldest mark that is awaited was sent
 * @param reason why the fixed window is used, or what is waited for; null if nothing is
 */
public record Redelivery(
        Way way,
        int partitions,
        List<Integer> awaitedPartitions,
        OptionalLong awaitedSinceMicros,
        @Nullable String reason) {
    private static final long STALL_MICROS = 60_000_000;
    private static final int PARTITIONS_SHOWN = 10;

    /** Null for a pipeline with neither marks nor a window. */
    static @Nullable Redelivery of(Header header, EngineSettings settings, long nowMicros) {
        BarrierState state = header.barriers;
        if (state == null) {
            return settings.redeliveryWindow().isZero()
                    ? null
                    : new Redelivery(Way.WINDOW, 0, List.of(), OptionalLong.empty(), "no marks are sent");
        }
        long since = state.way == Way.PROBING && state.probe != null
                ? state.probe.startedAt
                : state.sent.isEmpty() ? Times.BEGINNING : state.sent.get(0).atMicros();
        List<Integer> awaited = IntStream.range(0, state.way == Way.MARKS ? state.returned.size() : 0)
                .filter(partition -> state.returned.get(partition) < since)
                .boxed()
                .toList();
        OptionalLong awaitedSince =
                state.way == Way.PROBING || !awaited.isEmpty() ? Times.known(since) : OptionalLong.empty();
        String reason = reason(state, awaited, awaitedSince, nowMicros);
        return new Redelivery(state.way, state.returned.size(), awaited, awaitedSince, reason);
    }

    private static @Nullable String reason(BarrierState state, List<Integer> awaited, OptionalLong since, long now) {
        if (state.way == Way.WINDOW) {
            return state.reason;
        } else if (since.isEmpty()) {
            return now < state.notBefore
                    ? "the watermark waits until %s for the retries of the earlier Triggers"
                            .formatted(Stalls.time(state.notBefore))
                    : null;
        }
        String waits = "the watermark has waited since %s for marks".formatted(Stalls.time(since.getAsLong()));
        if (!state.failure.isEmpty()) {
            return waits + ", which cannot be posted to the Broker: " + state.failure;
        } else if (awaited.isEmpty()) {
            return waits + " that probe the Broker";
        }
        return waits
                + (awaited.size() == 1 ? " on partition " : " on partitions ")
                + awaited.stream().limit(PARTITIONS_SHOWN).map(String::valueOf).collect(Collectors.joining(", "))
                + (awaited.size() > PARTITIONS_SHOWN ? " and " + (awaited.size() - PARTITIONS_SHOWN) + " more" : "");
    }

    public boolean awaitsMarks() {
        return way != Way.WINDOW && reason != null;
    }

    /** Reports a problem if marks have been awaited for longer than a healthy Broker takes. */
    Optional<Problem> problem(long nowMicros) {
        return awaitedSinceMicros.orElse(nowMicros) < nowMicros - STALL_MICROS
                ? Optional.of(new Problem(
                        Problem.Cause.FEED,
                        reason + "; check that the Broker and the pipeline's Trigger are ready, and the Trigger's lag"))
                : Optional.empty();
    }
}
