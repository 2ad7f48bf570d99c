package dev.tenon.core.spec;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * How a feed's files are written.
 *
 * @param encoding that of a file with no byte-order mark
 * @param decimalMark the point or the comma, for CSV; null leaves it to each file's numbers
 */
public record TextFormat(Charset encoding, @Nullable Character decimalMark) {
    public static final TextFormat DEFAULT = new TextFormat(StandardCharsets.UTF_8, null);
}
