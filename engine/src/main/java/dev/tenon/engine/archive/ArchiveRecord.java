package dev.tenon.engine.archive;

import dev.tenon.engine.Origin;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One record of an archive: an input as it arrived, and what became of it.
 *
 * @param source the name of its source or table
 * @param verdict a table's change counts as accepted, even if it was late or known
 * @param watermarkMicros what a late row was behind
 * @param reason why it was rejected
 * @param row its declared columns as a JSON object, if it could be read
 * @param change what it does to a table, as a JSON object
 * @param raw the text that it was read from, where it had one
 */
public record ArchiveRecord(
        String source,
        Origin origin,
        long arrivedMicros,
        Verdict verdict,
        OptionalLong timeMicros,
        OptionalLong watermarkMicros,
        @Nullable String reason,
        @Nullable String row,
        @Nullable String change,
        @Nullable String raw) {

    /** What the pipeline made of an input. */
    public enum Verdict {
        ACCEPTED,
        LATE,
        REJECTED
    }

    /** The record's place in its file or partition, unless it came as an event alone. */
    public Origin.@Nullable Offset offset() {
        return origin instanceof Origin.Offset offset ? offset : null;
    }

    /** Returns when the table load began that this change belongs to or follows, if there was one. */
    public OptionalLong loadMicros() {
        return change == null
                ? OptionalLong.empty()
                : ArchivedChangeCodec.number(ArchivedChangeCodec.fields(this), "load");
    }

    public boolean beginsLoad() {
        return change != null && "begin".equals(ArchivedChangeCodec.fields(this).text("op"));
    }

    /** The CloudEvent that it came as, if any. */
    public Origin.@Nullable Event event() {
        return origin.event();
    }
}
