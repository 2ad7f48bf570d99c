package dev.tenon.functions.serve;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.engine.EngineSettings;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.wiring.CreateOption;
import dev.tenon.tools.wiring.StateLocation;
import java.util.List;

/**
 * What {@code serve} was asked to do.
 *
 * @param address where it listens, for the user
 */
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
        Terminal terminal) {}
