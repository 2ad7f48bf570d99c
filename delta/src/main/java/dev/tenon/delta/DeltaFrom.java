package dev.tenon.delta;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.Table;
import dev.tenon.core.value.Timestamps;
import dev.tenon.delta.kernel.DeltaTables;
import dev.tenon.delta.kernel.TableEnd;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.connector.VersionedTable;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.formats.Decoders;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * A Delta table that a feed reads. A first run begins with the snapshot, unless a version or a time is given. It has no
 * {@link #identity}: its reader knows a table by its id, wherever its folder is.
 *
 * @param skipsChanges whether a source passes over commits that update or delete rows
 */
public record DeltaFrom(String path, OptionalLong startingVersion, OptionalLong startingMicros, boolean skipsChanges)
        implements VersionedTable {

    @Override
    public String connector() {
        return "delta";
    }

    @Override
    public SourceKind kind() {
        return SourceKind.VERSIONED_TABLE;
    }

    /** Allows a second, since a commit's timestamp is taken a moment before the commit becomes visible. */
    @Override
    public Duration tableWatermark() {
        return Duration.ofSeconds(1);
    }

    @Override
    public Optional<String> localPath() {
        return Optional.of(path);
    }

    @Override
    public String label() {
        return "the Delta table " + path;
    }

    @Override
    public boolean startsWithSnapshot() {
        return startingVersion.isEmpty() && startingMicros.isEmpty();
    }

    @Override
    public long earliestReplayableVersion() {
        return DeltaTables.earliestReplayableVersion(path);
    }

    @Override
    public List<String> scan(Feed feed, Consumer<Input> rows) {
        DeltaTables.checkColumns(feed, this);
        List<String> flaws = feed instanceof Table table ? DeltaTables.flaws(table, path) : List.of();
        FeedDecoder decoder = Decoders.of(feed);
        Origin anywhere = new Origin.Event("", "");
        DeltaTables.read(path, row -> rows.accept(decoder.decode(anywhere, row, FeedDecoder.NO_ATTRIBUTES)));
        return flaws;
    }

    @Override
    public Backlog backlog() {
        return new TableEnd(path);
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
