package dev.tenon.engine;

import org.jspecify.annotations.Nullable;

/** The identity of an input, by which a redelivery is recognised. */
public sealed interface Origin {
    /** The id that late and rejected outputs name. */
    String id();

    /** Returns the CloudEvent that the input came as, or null if it came as none. */
    default @Nullable Event event() {
        return this instanceof Event event ? event : null;
    }

    /** Returns the split in which the input first arrived, or null if it has none. */
    default @Nullable Split firstSplit() {
        return this instanceof Offset offset
                ? offset.split()
                : this instanceof Restored restored ? restored.original().split() : null;
    }

    default boolean isInFile() {
        Split split = firstSplit();
        return split != null && split.judgesOwnLateness();
    }

    /** A CloudEvent. Its id is remembered, unless it is a table's change that has a position in a log. */
    record Event(String source, String id) implements Origin {}

    /** A split's record that is replayed, once and in any order. It keeps its original id, and moves no offset. */
    record Restored(Offset original) implements Origin {
        @Override
        public String id() {
            return original.id();
        }
    }

    /**
     * A record of a split. Offsets rise, with gaps or without; one that is already committed is skipped.
     *
     * @param event the CloudEvent that the record carries, which may come again at another offset
     */
    record Offset(Split split, long offset, @Nullable Event event) implements Origin {
        public Offset(Split split, long offset) {
            this(split, offset, null);
        }

        @Override
        public String id() {
            return event == null ? split.name() + ":" + offset : event.id();
        }
    }
}
