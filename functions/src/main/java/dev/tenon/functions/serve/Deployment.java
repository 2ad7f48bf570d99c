package dev.tenon.functions.serve;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.EngineSettings;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.CreateOption;
import dev.tenon.tools.wiring.StateLocation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What {@code serve} was asked to do. The address is where it listens, as shown to the user. */
record Deployment(
        List<Pipeline> pipelines,
        Role role,
        EngineSettings settings,
        boolean postsMarks,
        TickSchedule timing,
        StateLocation state,
        CreateOption creation,
        Access access,
        String address,
        long maxRequestBytes,
        Terminal terminal) {

    /**
     * When a process ticks by itself.
     *
     * @param tickEvery empty where all ticks come from outside
     * @param byLease whether only the replica that holds a lease does
     * @param sleepsFor the time between the pings that wake it; empty unless it may be scaled to zero
     */
    record TickSchedule(Optional<Duration> tickEvery, boolean byLease, Optional<Duration> sleepsFor) {
        /** The longest time between two ticks that is no sign of trouble. */
        Optional<Duration> longestGap() {
            return sleepsFor.or(() -> tickEvery);
        }
    }
}
