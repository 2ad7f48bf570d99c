package dev.tenon.engine.decode;

import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns what any transport delivers into an input. It is thread-safe, and bad data gives {@link Input.Unreadable}. */
public interface FeedDecoder {
    /** For a transport whose records have no attributes. */
    Function<String, @Nullable String> NO_ATTRIBUTES = name -> null;

    /** The prefix of the fields that Debezium adds to a row when it flattens an event. */
    String ADDED_PREFIX = "__";

    /** Decodes a record, which the input may keep, so do not change it. Attributes have lower-case names. */
    Input decode(Origin origin, RawRecord record, Function<String, @Nullable String> attributes);

    /** Decodes one record of JSON in UTF-8. */
    default Input decode(Origin origin, byte[] json, Function<String, @Nullable String> attributes) {
        return decode(origin, JsonRecord.of(json), attributes);
    }

    /** The reader of the feed's columns, for a format whose records are cells of text. */
    RowDecoder rows();

    /** Makes the input for a row that {@link #rows} has read. {@code raw} is called only if it is not accepted. */
    Input row(Origin origin, @Nullable Object[] values, Supplier<String> raw);

    /**
     * Returns the input for a row of CSV, which may be a flattened change event.
     *
     * @param added the cells whose headings start with {@link #ADDED_PREFIX}, by their headings in lower case
     */
    default Input row(Origin origin, @Nullable Object[] values, Map<String, String> added, Supplier<String> raw) {
        return row(origin, values, raw);
    }

    /** Whether a record that cannot be read may be a change of a table, given its text or its file's header. */
    default boolean mayBeChange(Origin origin, String text) {
        return false;
    }
}
