package dev.tenon.engine;

import dev.tenon.state.header.Alarms;

/**
 * When a pipeline next needs a process though no event comes. Times are by the store's clock.
 *
 * @param dueMicros not after {@code nowMicros} while something waits for a tick; the end of time for never
 * @param needsProof whether that moment rests on time asleep that does not count as running time yet
 * @param alarms a copy, for reading
 */
public record WakeSchedule(long nowMicros, long dueMicros, boolean needsProof, Alarms alarms) {
    public Alarms.Plan plan() {
        return alarms.plan(dueMicros, needsProof);
    }
}
