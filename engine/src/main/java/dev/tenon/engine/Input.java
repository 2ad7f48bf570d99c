package dev.tenon.engine;

import dev.tenon.core.operator.Trace;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.decode.RawRecord;
import dev.tenon.state.header.LastRecord;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One thing that arrives at a feed, already decoded. */
public sealed interface Input {
    Feed feed();

    /** The trace that it came with, which passes to the output that it causes. */
    default @Nullable Trace trace() {
        return null;
    }

    /**
     * A stream row, with a value for each declared column. The engine rejects it if its time is NULL or too far ahead.
     *
     * @param raw the record that it was read from, where that is at hand
     */
    record StreamRow(
            Source feed,
            Origin origin,
            @Nullable Object[] values,
            @Nullable RawRecord raw,
            @Nullable Trace trace) implements Input {
        public StreamRow(Source feed, Origin origin, @Nullable Object[] values, @Nullable RawRecord raw) {
            this(feed, origin, values, raw, null);
        }
    }

    /** A change to a table, with its record where that is at hand. */
    record Change(
            Table feed,
            Origin origin,
            TableChange change,
            @Nullable RawRecord raw) implements Input {
        public Change(Table feed, Origin origin, TableChange change) {
            this(feed, origin, change, null);
        }
    }

    /**
     * Something that could not be read. It goes to the rejected output; but a table without one of its changes would
     * differ from its origin, so that takes a new snapshot, or stops the pipeline.
     *
     * @param isChange false for what cannot be a change of the table, such as a row with no key. The default is true
     *     but for a line of a file. For a source, it is true of an update or a delete, which stops the pipeline.
     * @param sourceTable the full name of the database table that it is of, where it tells
     */
    record Unreadable(
            Feed feed,
            Origin origin,
            String reason,
            String raw,
            @Nullable Trace trace,
            boolean isChange,
            @Nullable String sourceTable)
            implements Input {
        public Unreadable(Feed feed, Origin origin, String reason, String raw, @Nullable Trace trace) {
            this(feed, origin, reason, raw, trace, feed instanceof Table && !origin.isInFile(), null);
        }

        public Unreadable(Feed feed, Origin origin, String reason, String raw) {
            this(feed, origin, reason, raw, null);
        }

        public Unreadable as(boolean change, @Nullable String table) {
            return new Unreadable(feed, origin, reason, raw, trace, change, table);
        }
    }

    /** A source's record that has no row and calls for no report, such as a heartbeat. It only moves its split on. */
    record Skipped(Source feed, Origin origin) implements Input {}

    /**
     * A reader cannot know that the feed is right. The pipeline stops here, and inputs that follow are not taken, until
     * {@code tenon resume}; from then on this doubt has no effect.
     *
     * @param id the same whenever this doubt is raised again, and another for another
     * @param reason the cause and the fix
     */
    record Doubt(Feed feed, String id, String reason) implements Input {}

    /** Stores a number that the feed's reader needs at its next start, such as the id of its topic. */
    record ReaderValue(Feed feed, String name, long value) implements Input {}

    /**
     * Lookups that have missed wait for this. A reader commits it, then learns where the origin ends, and gives
     * {@link MarkReached} once all up to there is committed. So no clocks are compared.
     *
     * @param number the status's next one
     */
    record Mark(Table feed, long number) implements Input {}

    /** See {@link Mark}. */
    record MarkReached(Table feed, long number) implements Input {}

    /** A split has nothing before {@code nextOffset} but what has been given, as after a transaction's marker. */
    record Advance(
            Feed feed,
            Split split,
            long nextOffset,
            @Nullable LastRecord last) implements Input {
        public Advance(Feed feed, Split split, long nextOffset) {
            this(feed, split, nextOffset, null);
        }
    }

    /** Goes before the further rows of a file whose split may have been dropped, with the greatest time that it had. */
    record Resume(Feed feed, Split split, long greatestMicros) implements Input {}

    /**
     * A reader has given all rows up to this event time. It is for a feed whose rows come in lots that are not in time
     * order: the feed's watermark then goes by no later time.
     */
    record Watermark(Feed feed, long micros) implements Input {}

    /**
     * Drops a feed's file splits, but for these. Their records must never be given again.
     *
     * @param keepsWatermark false if its last {@link Watermark} is to hold the feed back no longer
     */
    record KeepSplits(Feed feed, Set<String> names, boolean keepsWatermark) implements Input {}

    /** The feed has no more for now: it still holds the watermark back, but a table is ready. */
    record CaughtUp(Feed feed) implements Input {}

    /** The feed will give no more: it holds the watermark back no longer, and a table is ready. */
    record End(Feed feed) implements Input {}
}
