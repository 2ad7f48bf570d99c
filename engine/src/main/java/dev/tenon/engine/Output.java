package dev.tenon.engine;

import dev.tenon.join.step.Trace;
import java.util.HexFormat;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A result, the report of a late or rejected row, or a record for the archive.
 *
 * @param digest derived from the rows that a result joins, or from the input that is reported
 * @param timeMicros a result's event time: that of the first relation that has one in this row
 * @param json the data, one JSON object in UTF-8
 * @param key the text of a result's key column, where the sink names one and it is not NULL
 * @param trace that of the event that caused it
 */
public record Output(
        Kind kind,
        long digest,
        OptionalLong timeMicros,
        byte[] json,
        byte @Nullable [] key,
        @Nullable Trace trace) {
    public Output(Kind kind, long digest, OptionalLong timeMicros, byte[] json) {
        this(kind, digest, timeMicros, json, null, null);
    }

    public Output(Kind kind, long digest, OptionalLong timeMicros, byte[] json, byte @Nullable [] key) {
        this(kind, digest, timeMicros, json, key, null);
    }

    /** The report of a late or rejected input. */
    public static Output report(Kind kind, long digest, byte[] json, @Nullable Trace trace) {
        return new Output(kind, digest, OptionalLong.empty(), json, null, trace);
    }

    /** Which output this belongs to. */
    public enum Kind {
        RESULT,
        LATE,
        REJECTED,
        ARCHIVED,
        EXPECTATION
    }

    /** The CloudEvents id: ASCII, and the same each time that this output is sent. */
    public String id() {
        String digits = HexFormat.of().toHexDigits(digest);
        return timeMicros.isPresent() ? digits + "-" + Long.toHexString(timeMicros.getAsLong()) : digits;
    }
}
