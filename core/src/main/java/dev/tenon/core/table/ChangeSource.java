package dev.tenon.core.table;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Where and when a change was made, as Debezium's {@code source} block tells it. Times are in microseconds.
 *
 * @param table the full name of the database table, such as {@code shop.public.customers}
 * @param logTime by the database's clock
 * @param readTime when the connector read it, by the connector's clock; for a Kafka record with no position, its
 *     timestamp
 */
public record ChangeSource(@Nullable String table, LogPosition position, OptionalLong logTime, OptionalLong readTime) {
    /** The source of a plain row, which has no position or time. */
    public static final ChangeSource NONE = at(LogPosition.UNKNOWN, OptionalLong.empty());

    public ChangeSource readAt(OptionalLong time) {
        return new ChangeSource(table, position, logTime, time);
    }

    public static ChangeSource at(LogPosition position, OptionalLong logTime) {
        return new ChangeSource(null, position, logTime, OptionalLong.empty());
    }
}
