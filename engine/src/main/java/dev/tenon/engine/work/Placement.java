package dev.tenon.engine.work;

import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Key;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Which shard has what, as seen from one of them. Stored rows depend on it, so it never changes. */
public final class Placement {
    private final int shards;
    private final int here;
    private final Set<String> copiedTables;
    private final @Nullable Predicate<Key> only;

    public Placement(Pipeline pipeline, int here) {
        this(pipeline, here, null);
    }

    /** @param only chooses the table rows that are kept, in place of the shards' rule */
    Placement(Pipeline pipeline, int here, @Nullable Predicate<Key> only) {
        this.only = only;
        this.shards = pipeline.shards();
        this.here = here;
        this.copiedTables = pipeline.plan().tablesSearchedByIndex();
    }

    public int here() {
        return here;
    }

    /** Goes by bits that choose neither a bucket nor a print. */
    public int ownerOf(long digest) {
        return (int) (((digest >>> 32 & 0xFFFF) * shards) >>> 16);
    }

    boolean owns(long digest) {
        return ownerOf(digest) == here;
    }

    /** False for a table that is looked up by other columns than its key: each shard has the whole of it. */
    public boolean divides(Table table) {
        return shards > 1 && !copiedTables.contains(table.name());
    }

    boolean keeps(Table table, Key key) {
        return only != null ? only.test(key) : owns(key.digest()) || !divides(table);
    }
}
