package dev.tenon.core.table;

import dev.tenon.core.time.Times;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A table row from a time on.
 *
 * @param timeMicros never before its predecessor's
 * @param values null if the row was deleted; {@link TableChange.Unavailable#VALUE} for one that no version has given
 * @param inherited the columns that the change left as they were, if any
 * @param deletedAtMicros for a delete, when it was stored, by the wall clock
 */
public record Version(
        long timeMicros,
        Provenance provenance,
        @Nullable Object @Nullable [] values,
        @Nullable BitSet inherited,
        long deletedAtMicros) {

    public static Version of(long timeMicros, Provenance provenance, @Nullable Object[] values) {
        BitSet inherited = null;
        for (int column = 0; column < values.length; column++) {
            if (values[column] == TableChange.Unavailable.VALUE) {
                inherited = inherited == null ? new BitSet() : inherited;
                inherited.set(column);
            }
        }
        return new Version(timeMicros, provenance, values, inherited, Times.BEGINNING);
    }

    public static Version delete(long timeMicros, Provenance provenance, long nowMicros) {
        return new Version(timeMicros, provenance, null, null, nowMicros);
    }

    public boolean isDelete() {
        return values == null;
    }

    /** The values, with NULL for any that no version has given. */
    public @Nullable Object @Nullable [] knownValues() {
        return values == null || inherited == null ? values : TableChange.Unavailable.asNull(values);
    }

    /** The values as the change gave them. */
    public @Nullable Object @Nullable [] givenValues() {
        if (values == null || inherited == null) {
            return values;
        }
        @Nullable Object[] given = values.clone();
        inherited.stream().forEach(column -> given[column] = TableChange.Unavailable.VALUE);
        return given;
    }

    /** Adjusts this version to follow another in time and inherit its values. It returns itself if unchanged. */
    public Version after(Version before) {
        @Nullable Object[] filled = values;
        if (values != null && inherited != null) {
            @Nullable Object[] copy = values.clone();
            inherited.stream()
                    .forEach(column -> copy[column] =
                            before.values == null ? TableChange.Unavailable.VALUE : before.values[column]);
            filled = Arrays.equals(copy, values) ? values : copy;
        }
        return filled == values && timeMicros >= before.timeMicros
                ? this
                : new Version(Math.max(timeMicros, before.timeMicros), provenance, filled, inherited, deletedAtMicros);
    }

    Version with(long newTimeMicros, Provenance newProvenance) {
        return new Version(newTimeMicros, newProvenance, values, inherited, deletedAtMicros);
    }
}
