package dev.tenon.engine.decode;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How a producer has written its values, where they need not mean what they say, such as a date as a count of days. */
public interface ValueEncoding {
    /** Values mean what they say. */
    ValueEncoding PLAIN = (value, column) -> column.read(value);

    /** The column's value, from one of those that a {@link TypedRecord} holds. */
    @Nullable
    Object read(@Nullable Object value, ColumnReader column) throws IOException, BadRow;

    /** What the columns inside an object hold when this text stands in the object's place. */
    default @Nullable Object insideOf(String text) {
        return null;
    }
}
