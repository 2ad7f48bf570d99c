package dev.tenon.core.spec;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where something other than results goes.
 *
 * @param keep how long it is kept there; null is for ever, or as the place decides
 */
public record SideSink(To to, @Nullable Duration keep) {

    /** What a side sink takes. */
    public enum Role {
        ARCHIVE,
        LATE,
        REJECTED;

        /** Its key in a pipeline file. */
        public String key() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
