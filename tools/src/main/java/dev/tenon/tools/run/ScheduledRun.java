package dev.tenon.tools.run;

import dev.tenon.core.spec.Source;
import dev.tenon.engine.Status;
import dev.tenon.engine.StoreEngine;
import dev.tenon.engine.run.AlignedInputs;
import dev.tenon.engine.run.ReadStats;
import dev.tenon.engine.run.RunDriver;
import dev.tenon.state.Clock;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The steps of a run with {@code --available-now}. The caller holds the run's lease. */
record ScheduledRun(Run.Request request, StoreEngine engine, RunDriver driver, TrackedFiles files, Terminal terminal) {
    /** Prepares the state, and returns the status that earlier runs have left. */
    Status begin() {
        Status before = engine.status();
        for (Source source : engine.pipeline().sources()) {
            if (before.feed(source).ended()) {
                throw Failure.failed("nothing was read: in %s, a run without --available-now has ended %s for good%s"
                        .formatted(request.state(), source.name(), request.howToStartAfresh()));
            }
        }
        // Retention is paused, because a stored row must still meet the partners that arrived between the runs.
        engine.letRetentionRun(false);
        return before;
    }

    /**
     * Reads the input that is available now, and ticks.
     *
     * @param onReading is given the statistics of the file sources, which fill as they are read
     */
    void takeWhatHasCome(Runnable checkpoint, Consumer<Throwable> onFailure, Consumer<List<ReadStats>> onReading)
            throws IOException {
        try (AlignedInputs merge = new AlignedInputs(engine.pipeline(), files.sources(), Clock.SYSTEM);
                CatchUp live = new CatchUp(request, engine, driver, terminal, Run.RETRY_LIMIT, onFailure)) {
            onReading.accept(merge.observed());
            merge.watchedBy(engine);
            files.loadTables(checkpoint);
            live.start();
            driver.read(merge);
            live.finish();
            engine.letRetentionRun(true);
            driver.tick();
            checkpoint.run();
        }
    }
}
