package dev.tenon.delta;

import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SideSink;
import dev.tenon.join.spec.To;
import dev.tenon.join.value.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A Delta table that takes output.
 *
 * @param partitionBy names of the select list
 * @param commitEvery how long results are gathered for one commit
 */
public record DeltaTo(String path, List<String> partitionBy, Duration commitEvery) implements To {
    @Override
    public String connector() {
        return "delta";
    }

    @Override
    public boolean isTable() {
        return true;
    }

    @Override
    public Optional<String> localPath() {
        return Optional.of(path);
    }

    @Override
    public To forSide(SideSink.Role role, Setting setting) {
        if (!partitionBy.isEmpty()) {
            throw setting.error(setting.name() + " has partition-by, which is for results", "remove it");
        }
        return this;
    }

    @Override
    public Optional<String> explain() {
        String partitions = partitionBy.isEmpty() ? "" : ", partitioned by " + String.join(", ", partitionBy);
        return Optional.of("the Delta table %s, exactly once, with a commit every %s%s"
                .formatted(path, Durations.format(commitEvery), partitions));
    }
}
