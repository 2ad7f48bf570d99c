package dev.tenon.engine;

import org.jspecify.annotations.Nullable;

/** What makes an input the same input when it is delivered again. */
public sealed interface Origin {
    /** The id that late and rejected outputs name. */
    String id();

    /** The split that it came in, or first came in. */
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

    /** A record of a split that is given again, once and in any order. It gets its old id, and moves no offset. */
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
