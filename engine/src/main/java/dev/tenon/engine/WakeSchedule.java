package dev.tenon.engine;

import dev.tenon.state.header.Alarms;

/**
 * Says when a pipeline next needs a running process even if no event comes. Times are by the store's clock.
 *
 * @param dueMicros not after {@code nowMicros} while something waits for a tick; the end of time for never
 * @param needsProof whether that moment depends on time asleep that does not count as running time yet
 * @param alarms a read-only copy
 */
public record WakeSchedule(long nowMicros, long dueMicros, boolean needsProof, Alarms alarms) {
    public Alarms.Plan plan() {
        return alarms.plan(dueMicros, needsProof);
    }
}
