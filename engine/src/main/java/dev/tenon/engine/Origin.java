package dev.tenon.engine;

import org.jspecify.annotations.Nullable;

/** What makes an input the same input when it is delivered again. */
public sealed interface Origin {
    /** The id that late and rejected outputs name. */
    String id();

    /** A CloudEvent. A source remembers its id; a table tells changes apart by key and position instead. */
    record Event(String source, String id) implements Origin {}

    /** A record of a lane that is given again, once and in any order. It gets its old id, and moves no offset. */
    record Restored(Offset original) implements Origin {
        @Override
        public String id() {
            return original.id();
        }
    }

    /**
     * A record of a lane. Offsets rise, with gaps or without; one that is already committed is skipped.
     *
     * @param event the CloudEvent that the record carries, which may come again at another offset
     */
    record Offset(Lane lane, long offset, @Nullable Event event) implements Origin {
        public Offset(Lane lane, long offset) {
            this(lane, offset, null);
        }

        @Override
        public String id() {
            return event == null ? lane.name() + ":" + offset : event.id();
        }
    }
}
