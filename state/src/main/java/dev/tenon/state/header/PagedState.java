package dev.tenon.state.header;

import dev.tenon.core.plan.Stateful;
import java.util.stream.Stream;

/** What the header knows of one of an operator's keyed states or sets of timers. An empty one is not in the header. */
public final class PagedState {
    /** What the entries are. */
    public enum Kind {
        KEYED(0),
        EVENT_TIMERS(1),
        RETENTION_TIMERS(2);

        /** The number that is stored for it. */
        final int code;

        Kind(int code) {
            this.code = code;
        }

        static Kind of(int code) {
            return Stream.of(values())
                    .filter(kind -> kind.code == code)
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** The value of {@link #earliest} while there are no timers. */
    public static final long NEVER = Long.MAX_VALUE;

    public final Kind kind;

    /** Names the stored map. It is given at the first commit, and never again to another map. */
    public long number;

    public long entries;
    public long bytes;
    public long lastPage;

    /** The state version of the last commit that changed the map; a copy from another state version may be stale. */
    public long changedBy;

    /** The time of the earliest timer. */
    public long earliest = NEVER;

    /** The number of pages of timers that have not been sorted in among the others yet. */
    public int unsortedPages;

    /** The number of timers in those pages. They are counted in {@link #entries} too. */
    public int unsorted;

    public PagedState(Kind kind) {
        this.kind = kind;
    }

    /**
     * Returns the name that an operator's state has in the header. The {@link StateDescriptor} records which operator
     * has which number, so no other operator ever reads it.
     */
    public static String nameOf(Stateful node, Kind kind, String name) {
        return prefixOf(node) + kind.code + name;
    }

    static String prefixOf(Stateful node) {
        return node.number() + ":";
    }

    public String map() {
        return "keyed:" + number;
    }

    /** The number of entries that users know as rows of state. Timers are not among them. */
    public long rows() {
        return kind == Kind.KEYED ? entries : 0;
    }
}
