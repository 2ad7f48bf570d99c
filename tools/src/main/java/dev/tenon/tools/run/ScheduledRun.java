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

/** The order of work in a run with {@code --available-now}, which holds the lease. */
record ScheduledRun(Run.Request request, StoreEngine engine, RunDriver driver, TrackedFiles files, Terminal terminal) {
    /** Returns what the earlier runs have left. */
    Status begin() {
        Status before = engine.status();
        for (Source source : engine.pipeline().sources()) {
            if (before.feed(source).ended()) {
                throw Failure.failed(
                        "nothing was read: in %s, a run without --available-now has ended %s for good\n  to start afresh: tenon drop %s%s --yes"
                                .formatted(
                                        request.state(),
                                        source.name(),
                                        request.file(),
                                        request.state().option()));
            }
        }
        // A kept row must meet the partners that came for it between the runs.
        engine.letRetentionRun(false);
        return before;
    }

    /** @param onReading is given what will be seen of the files' sources */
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
