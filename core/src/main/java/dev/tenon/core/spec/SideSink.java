package dev.tenon.core.spec;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A sink for something other than results. A null {@code keep} keeps rows for ever, or as the sink decides. */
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
