package dev.tenon.delta;

import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.SourceKind;
import dev.tenon.join.spec.Table;
import dev.tenon.join.value.Timestamps;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A Delta table that a feed reads. A first run begins with the snapshot, unless a version or a time is given. It has no
 * {@link #identity}: its reader knows a table by its id, wherever its folder is.
 *
 * @param skipsChanges whether a source passes over commits that update or delete rows
 */
public record DeltaFrom(String path, OptionalLong startingVersion, OptionalLong startingMicros, boolean skipsChanges)
        implements From {
    public DeltaFrom(String path) {
        this(path, OptionalLong.empty(), OptionalLong.empty(), false);
    }

    @Override
    public String connector() {
        return "delta";
    }

    @Override
    public SourceKind kind() {
        return SourceKind.VERSIONED_TABLE;
    }

    /** A commit is dated a moment before it can be seen. */
    @Override
    public Duration tableWatermark() {
        return Duration.ofSeconds(1);
    }

    @Override
    public Optional<String> localPath() {
        return Optional.of(path);
    }

    @Override
    public Optional<String> explain(Feed feed) {
        String start = startingVersion.isPresent()
                ? "from version " + startingVersion.getAsLong()
                : startingMicros.isPresent()
                        ? "from " + Timestamps.print(startingMicros.getAsLong())
                        : "its snapshot and then its commits";
        String changes = feed instanceof Table ? "is followed" : skipsChanges ? "is passed over" : "stops the pipeline";
        return Optional.of("the Delta table %s, %s; an update or a delete %s".formatted(path, start, changes));
    }
}
