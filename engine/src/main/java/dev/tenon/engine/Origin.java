package dev.tenon.engine;

/** What makes an input the same input when it is delivered again. */
public sealed interface Origin {
    /** The id that late and rejected outputs name. */
    String id();

    /** A CloudEvent. A source remembers its id; a table tells changes apart by key and position instead. */
    record Event(String source, String id) implements Origin {}

    /** A record of a lane. Offsets rise, with gaps or without; one that is already committed is skipped. */
    record Offset(Lane lane, long offset) implements Origin {
        @Override
        public String id() {
            return lane.name() + ":" + offset;
        }
    }
}
