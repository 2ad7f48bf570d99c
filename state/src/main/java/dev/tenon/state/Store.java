package dev.tenon.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pipeline's state: a header, named maps of bytes, and an outbox. It knows nothing of joins.
 *
 * <p>Each commit gives the state a new state version, and holds only if the state version that it was worked out from is still current.
 * So commits are serial, whoever makes them. Calls block, and throw {@link dev.tenon.state.Refusal} when the store
 * fails; a commit that throws may or may not have happened.
 */
public interface Store {
    /** The state version of a state that does not exist. */
    long NO_STATE = 0;

    /** For a {@link #load} that need not see one moment of the state, and so cannot be overtaken by a commit. */
    long ANY_VERSION = -1;

    /**
     * Reads the header.
     *
     * @param lockMicros if positive, also tries to reserve the next commit for this long. Commit locks only save wasted work
     *     between replicas; nothing depends on them for being right.
     */
    Head head(long replica, long lockMicros);

    /** Gives up a commit lock without a commit. */
    void releaseLock(long replica);

    /** For each read, its values; null if the state's state version is no longer the one given. */
    @Nullable
    List<List<byte @Nullable []>> load(long stateVersion, List<Read> reads);

    /**
     * Some of a map's fields. A pass from an empty cursor to the next empty one gives each field that was there all
     * along, at least once. A cursor that is older than the server's last start may leave some out.
     */
    Scanned scan(String map, String cursor, int count);

    /** Applies all of the commit and ends the commit lock, or does nothing; gives the outbox's new size, or null for nothing. */
    @Nullable
    OutboxSize commit(Commit commit);

    /** Claims up to {@code maxBatches} of the batches up to a sequence number whose claim has run out, oldest first. */
    Claimed claim(long upToSequence, int maxBatches, long claimMicros);

    /** Extends the claim on those of these batches that are still there. */
    void extendClaims(List<Long> sequences, long claimMicros);

    /** Records what became of claimed batches, and ends their claims. */
    OutboxSize settle(List<Settled> batches);

    /** Up to so many of the entries that have been set aside, oldest first, from this position on. */
    List<byte[]> deadLetters(long from, int count);

    /** One part of a state that is divided: a store of its own, which may be on another server. */
    Store shard(int index, int count);

    /** Removes everything that this store has; a shard is erased by itself. */
    void erase();

    /**
     * The state as it stands.
     *
     * @param header null if there is no state
     * @param nowMicros the store's clock, which all replicas share
     * @param hasLock whether the commit lock that was asked for was given
     */
    record Head(long stateVersion, byte @Nullable [] header, long nowMicros, boolean hasLock, OutboxSize outbox) {}

    /**
     * What waits to be sent, and what has been set aside.
     *
     * @param deadLetterCount how many outputs
     * @param trouble why the sink has not taken a batch that is still there, if it has been tried
     */
    record OutboxSize(
            long batches,
            long bytes,
            long deadLetterCount,
            long deadLetterBytes,
            @Nullable Trouble trouble) {
        public static final OutboxSize EMPTY = new OutboxSize(0, 0, 0, 0, null);

        public OutboxSize plus(OutboxSize other) {
            return new OutboxSize(
                    batches + other.batches,
                    bytes + other.bytes,
                    deadLetterCount + other.deadLetterCount,
                    deadLetterBytes + other.deadLetterBytes,
                    trouble != null ? trouble : other.trouble);
        }
    }

    /** The sink's latest problem, and when by the store's clock it first failed to take the batch. */
    record Trouble(String problem, long sinceMicros) {}

    /** Fields of a map, each giving its value or null; with no fields, the names of the map's fields, or of any {@code mostNames} of them. */
    record Read(String map, List<byte[]> fields, int mostNames) {
        public static final int ALL = Integer.MAX_VALUE;

        public Read(String map, List<byte[]> fields) {
            this(map, fields, ALL);
        }
    }

    /** Fields, and where to go on. */
    record Scanned(List<byte[]> fields, String cursor) {}

    /** Packed outputs. */
    record OutputBatch(long sequence, byte[] bytes) {}

    /** Claimed batches, and whether others up to the sequence number remain. */
    record Claimed(List<OutputBatch> batches, boolean othersLeft) {}

    /**
     * What became of a batch.
     *
     * @param remainder what is still to be sent, in place of the batch; null removes the batch
     * @param refused an entry to set aside
     * @param problem why there is a remainder
     */
    record Settled(
            long sequence, byte @Nullable [] remainder, byte @Nullable [] refused, int refusedCount, String problem) {}

    /**
     * A guard and its effects.
     *
     * @param batches added to the outbox, claimed by the committer for {@code claimMicros}
     * @param evenWhenFull for work that frees memory in the end, and so must go on when the store has none left
     */
    record Commit(
            long replica,
            long expectedVersion,
            long newVersion,
            byte[] header,
            List<Write> writes,
            List<OutputBatch> batches,
            long claimMicros,
            boolean evenWhenFull) {}

    /** A change to one map. A commit's writes apply in order. */
    sealed interface Write {
        String map();
    }

    /** Sets fields; the list holds each field followed by its value. */
    record Put(String map, List<byte[]> fieldsAndValues) implements Write {}

    /** Removes fields. */
    record Remove(String map, List<byte[]> fields) implements Write {}

    /** Removes a whole map. */
    record Drop(String map) implements Write {}

    /** Removes the oldest entries that were set aside, which hold so many outputs and counted so many bytes. */
    record RemoveDeadLetters(int entries, long outputs, long bytes) implements Write {
        @Override
        public String map() {
            return "aside";
        }
    }

    /** Has a map removed at a time of the store's clock. */
    record Expire(String map, long atMicros) implements Write {}
}
