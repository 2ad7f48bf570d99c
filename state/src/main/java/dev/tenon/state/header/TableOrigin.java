package dev.tenon.state.header;

import dev.tenon.core.spec.From;

/**
 * Identifies what a table is read from. It is stored, so that rows of one origin are never mistaken for those of
 * another.
 *
 * @param name has no host or user, so that it stays the same when those change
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

        /** Whether Tenon reads the origin itself, in log order, and can see its current contents. */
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
