package dev.tenon.sql.explain;

import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.spec.To;
import dev.tenon.join.value.Durations;
import dev.tenon.join.value.Timestamps;
import java.util.ArrayList;
import java.util.List;

/** Says how a pipeline reads and writes Delta tables. */
final class DeltaNotes {
    private DeltaNotes() {}

    static List<String> of(Pipeline pipeline) {
        List<String> notes = new ArrayList<>();
        for (Feed feed : pipeline.feeds()) {
            if (feed.from() instanceof From.Delta from) {
                String changes = feed instanceof Table
                        ? "is followed"
                        : from.skipsChanges() ? "is passed over" : "stops the pipeline";
                notes.add("%s: the Delta table %s, %s; an update or a delete %s"
                        .formatted(feed.name(), from.path(), start(from), changes));
            }
        }
        if (pipeline.to() instanceof To.Delta to) {
            notes.add("to: the Delta table %s, exactly once, with a commit every %s%s"
                    .formatted(
                            to.path(),
                            Durations.format(to.commitEvery()),
                            to.partitionBy().isEmpty()
                                    ? ""
                                    : ", partitioned by " + String.join(", ", to.partitionBy())));
        }
        return notes;
    }

    private static String start(From.Delta from) {
        if (from.startingVersion().isPresent()) {
            return "from version " + from.startingVersion().getAsLong();
        }
        return from.startingMicros().isPresent()
                ? "from " + Timestamps.print(from.startingMicros().getAsLong())
                : "its snapshot and then its commits";
    }
}
