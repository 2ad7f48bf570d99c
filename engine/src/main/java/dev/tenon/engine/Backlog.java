package dev.tenon.engine;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Tells a tick whether a feed has unread records, which hold its watermark back. */
public interface Backlog {
    /** For each split, the offset after its last record, as of now; empty if that cannot be learnt at present. */
    Optional<Map<String, Long>> endOffsets();

    /** Returns the end offsets for a status, which must not be kept waiting, so recently fetched ones will do. */
    default Optional<Map<String, Long>> recentEndOffsets() {
        return endOffsets();
    }

    /** Counts the records after these offsets by recent end offsets, or gives 0 where offsets do not count records. */
    default long recordsAfter(Map<String, Long> committed) {
        return 0;
    }

    /**
     * Returns the end offsets for a tick. Earlier end offsets may be reused while no split has passed them and some
     * split has not reached them.
     *
     * @param committed for each split, the next offset to read
     */
    default Optional<Map<String, Long>> endOffsets(Map<String, Long> committed) {
        return endOffsets();
    }

    /** How long a fully read split holds the watermark after it last grew, since its producer may lag. */
    default Duration quietAfter() {
        return Duration.ZERO;
    }

    /** Whether a split's records before this offset were all older than {@link #quietAfter} when this process began. */
    default boolean wasQuietAtStart(String split, long end) {
        return false;
    }
}
