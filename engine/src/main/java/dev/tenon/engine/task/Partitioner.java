package dev.tenon.engine.task;

import dev.tenon.core.operator.Key;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.state.header.Header;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Which shard has what, as seen from one of them. Stored rows depend on it, so a state keeps its first rule. */
public final class Partitioner {
    private final int shards;
    private final int here;
    private final Set<String> copiedTables;
    private final @Nullable Predicate<Key> only;
    private boolean followsPartitions;

    public Partitioner(Pipeline pipeline, int here) {
        this(pipeline, here, null);
    }

    /** @param only chooses the table rows that are kept, in place of the shards' rule */
    Partitioner(Pipeline pipeline, int here, @Nullable Predicate<Key> only) {
        this.only = only;
        this.shards = pipeline.shards();
        this.here = here;
        this.copiedTables = pipeline.plan().tablesSearchedByIndex();
    }

    public int here() {
        return here;
    }

    public boolean isSharded() {
        return shards > 1;
    }

    /** Takes the rule of this state. */
    public Partitioner follow(Header header) {
        followsPartitions = header.placesKeysAsKafka;
        return this;
    }

    /**
     * A text or a whole number lies as it would in a topic with a partition for each shard. Where topics are keyed by
     * it, replicas then work in shards of their own, and need not fetch each other's rows.
     */
    public int ownerOf(Key key) {
        if (shards == 1) {
            return 0;
        }
        Object sole = followsPartitions && key.size() == 1 ? key.value(0) : null;
        return sole instanceof String || sole instanceof Long
                ? KafkaHash.of(sole.toString()) % shards
                : ownerOf(key.digest());
    }

    /** Goes by bits that choose neither a bucket nor a print. */
    public int ownerOf(long digest) {
        return (int) (((digest >>> 32 & 0xFFFF) * shards) >>> 16);
    }

    /** What has no key is the first shard's. */
    public boolean owns(@Nullable Key key) {
        return (key == null ? 0 : ownerOf(key)) == here;
    }

    /** False for a table that is looked up by other columns than its key: each shard has the whole of it. */
    public boolean divides(Table table) {
        return shards > 1 && !copiedTables.contains(table.name());
    }

    public boolean keeps(Table table, Key key) {
        return only != null ? only.test(key) : owns(key) || !divides(table);
    }
}
