package dev.tenon.engine.decode;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How a producer has encoded its values, such as a date as a count of days. */
public interface ValueEncoding {
    ValueEncoding PLAIN = (value, column) -> column.read(value);

    /** The column's value, from one of those that a {@link TypedRecord} holds. */
    @Nullable
    Object read(@Nullable Object value, ColumnReader column) throws IOException, BadRow;

    /** Returns the value for the columns inside an object when the record has this text instead of the object. */
    default @Nullable Object insideOf(String text) {
        return null;
    }
}
