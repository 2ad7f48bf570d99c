package dev.tenon.tools.sink;

import dev.tenon.state.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Spaces out the attempts at an event that may have arrived although its post failed. Knative's in-memory Broker answers
 * 500 when one subscriber fails, and each attempt gives all the others another copy.
 */
final class Backoff {
    private static final long FIRST_MICROS = TimeUnit.SECONDS.toMicros(1);
    private static final long LONGEST_MICROS = TimeUnit.MINUTES.toMicros(1);
    private static final int MOST_EVENTS = 50_000;

    private record Wait(long sinceMicros, long lengthMicros, String problem) {}

    private final Clock clock;
    /** The waits by event id, least recently used first. An evicted event just starts from the shortest wait again. */
    private final Map<String, Wait> byId = new LinkedHashMap<>(16, 0.75f, true);

    Backoff(Clock clock) {
        this.clock = clock;
    }

    /** Why the event's last attempt failed, if it is too early for the next. */
    Optional<String> holds(String id) {
        return Optional.ofNullable(byId.get(id))
                .filter(wait -> Math.abs(clock.nowMicros() - wait.sinceMicros()) < wait.lengthMicros())
                .map(Wait::problem);
    }

    void failed(String id, String problem) {
        Wait last = byId.get(id);
        long length = last == null ? FIRST_MICROS : Math.min(2 * last.lengthMicros(), LONGEST_MICROS);
        byId.put(id, new Wait(clock.nowMicros(), length, problem));
        if (byId.size() > MOST_EVENTS) {
            byId.remove(byId.keySet().iterator().next());
        }
    }

    void settled(String id) {
        byId.remove(id);
    }
}
