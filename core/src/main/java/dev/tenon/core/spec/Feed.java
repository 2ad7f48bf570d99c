package dev.tenon.core.spec;

import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A source or a table: something that rows arrive at. */
public sealed interface Feed permits Source, Table {
    String name();

    Schema schema();

    ChangeFormat format();

    /** The position of the event-time column. */
    OptionalInt time();

    /** How far out of order rows may be. */
    @Nullable
    Duration watermark();

    @Nullable
    Duration idle();

    /** Returns where the rows come from, or null if the pipeline file leaves that to {@code --input}. */
    @Nullable
    From from();

    default boolean comesFrom(SourceKind kind) {
        From from = from();
        return from != null && from.kind() == kind;
    }
}
