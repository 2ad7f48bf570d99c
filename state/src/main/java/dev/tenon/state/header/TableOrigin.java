package dev.tenon.state.header;

import dev.tenon.core.spec.From;

/**
 * What a table is read from. It is stored, so that rows of one origin are never taken for those of another.
 *
 * @param name holds no host or user, so that it outlives a change of those
 */
public record TableOrigin(Kind kind, String name) {
    /** The kinds of {@code from} that a table can have. */
    public enum Kind {
        EVENTS,
        FILE,
        TOPIC,
        DATABASE,
        DELTA;

        public boolean isLive() {
            return this != EVENTS && this != FILE;
        }

        /** Whether Tenon reads it itself, in the order of its log, and can see what it holds now. */
        public boolean isDirect() {
            return this == DATABASE || this == DELTA;
        }
    }

    public static TableOrigin of(From from) {
        Kind kind = switch (from.kind()) {
            case EVENTS, STREAM -> Kind.EVENTS;
            case FILE -> Kind.FILE;
            case LOG -> Kind.TOPIC;
            case DATABASE -> Kind.DATABASE;
            case VERSIONED_TABLE -> Kind.DELTA;
        };
        return new TableOrigin(kind, from.identity());
    }
}
