package dev.tenon.engine.decode;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How a producer has written its values in JSON. */
public interface Encoding {
    /** Values mean what they say. */
    Encoding PLAIN = (parser, column) -> column.fromJson(parser);

    /** The column's value, from the one at the parser's token. That one is consumed, even if it is refused. */
    @Nullable
    Object read(JsonParser parser, ColumnReader column) throws IOException, BadRow;

    /** What the columns inside an object hold when this text stands in the object's place. */
    default @Nullable Object insideOf(String text) {
        return null;
    }
}
