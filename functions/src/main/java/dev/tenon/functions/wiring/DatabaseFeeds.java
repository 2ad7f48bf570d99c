package dev.tenon.functions.wiring;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.Databases;
import dev.tenon.engine.run.Pump;
import dev.tenon.functions.cli.Terminal;
import dev.tenon.join.spec.Pipeline;
import java.util.List;

/** The feeds that come from databases. A pipeline that has none loads nothing that reads them. */
public final class DatabaseFeeds {
    private DatabaseFeeds() {}

    public static List<Capture> captures(Pipeline pipeline) {
        return Capture.of(pipeline.name(), pipeline.feeds());
    }

    /** Not yet started: one for each database. */
    public static List<Pump> pumps(
            List<Capture> captures, StateLocation state, boolean waitsAtStart, Terminal terminal) {
        Databases.Mode mode = new Databases.Mode(!state.isShared(), waitsAtStart);
        return captures.stream()
                .map(capture -> Databases.load().pump(capture, mode, terminal::warn))
                .toList();
    }
}
