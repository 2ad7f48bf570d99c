package dev.tenon.bench.peers;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.bench.peers.Topic.Event;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;

/**
 * The time from when a payment was due to be sent until its result is at the sink, so that a stall counts against every
 * event that it delays. A payment that comes before its order is left out.
 */
final class Latencies {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Map<String, Long> dueNanosByOrder = new HashMap<>();
    private final List<Long> nanos = new ArrayList<>();

    synchronized void expect(List<Event> events, int firstTimed, IntToLongFunction dueNanos) {
        for (int index = 0; index < events.size(); index++) {
            Event event = events.get(index);
            if (event.type().equals("payments") && index >= firstTimed) {
                dueNanosByOrder.put(event.key(), dueNanos.applyAsLong(index));
            } else {
                dueNanosByOrder.remove(event.key());
            }
        }
    }

    synchronized void arrived(byte[] result) {
        if (dueNanosByOrder.isEmpty()) {
            return;
        }
        long now = System.nanoTime();
        try {
            JsonNode row = JSON.readTree(result);
            Long due = dueNanosByOrder.get(row.path("order_id").asText());
            if (due != null) {
                nanos.add(now - due);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    synchronized double millis(double quantile) {
        return nanos.stream()
                        .sorted()
                        .skip((long) (quantile * nanos.size()))
                        .findFirst()
                        .orElseThrow()
                / 1e6;
    }
}
