package dev.tenon.tools.run;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Source;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.ReadStats;
import dev.tenon.tools.cli.Failure;
import java.util.ArrayList;
import java.util.List;

/** Fails a run whose input does not fit the pipeline, since its results would otherwise pass for complete. */
final class InputCheck {
    private static final int SHOWN_FILES = 5;

    private InputCheck() {}

    /**
     * Fails if a feed had all its rows rejected, or a file lacked a column.
     *
     * @param run the counts of the rows that this run is responsible for
     * @param total the counts including earlier scheduled runs, whose rows a table still holds
     * @param absences a message for each file that had some column in none of its records
     */
    static void verify(Pipeline pipeline, Status run, Status total, List<ReadStats> observed, List<String> absences) {
        List<String> faults = new ArrayList<>();
        for (Feed feed : pipeline.feeds()) {
            Status.FeedStatus counts = (feed instanceof Source ? run : total).feed(feed);
            if (counts.accepted() == 0 && counts.rejected() > 0) {
                faults.add("no row of %s was accepted\n  %s"
                        .formatted(
                                feed.name(),
                                observed.stream()
                                        .filter(seen -> seen.feed().name().equals(feed.name()))
                                        .findFirst()
                                        .map(Diagnosis::whyRejected)
                                        .orElse(Diagnosis.SEE_REJECTED)));
            }
        }
        absences.stream().limit(SHOWN_FILES).forEach(faults::add);
        if (absences.size() > SHOWN_FILES) {
            faults.add("%,d files lack a column in all".formatted(absences.size()));
        }
        if (!faults.isEmpty()) {
            throw Failure.failed(String.join("\n", faults));
        }
    }
}
