package dev.tenon.formats.cloudevents;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads an event whose attributes are {@code ce-} headers and whose data is the body. */
public final class BinaryMode {
    private static final String PREFIX = "ce-";
    private static final Pattern COMPRESSED = Pattern.compile("(?i)\\b(gzip|deflate|br|zstd|compress)\\b");

    private BinaryMode() {}

    /** Throws {@link BadEvent} unless the headers, looked up without regard to case, are a CloudEvent's. */
    public static void check(Function<String, @Nullable String> headers) {
        Event.checkRequired(name -> headers.apply(PREFIX + name), name -> "the header " + PREFIX + name);
        String encoding = headers.apply("content-encoding");
        if (encoding != null && COMPRESSED.matcher(encoding).find()) {
            throw new BadEvent("the body is compressed with " + BadEvent.quote(encoding) + "; send it uncompressed");
        }
    }

    /** The event of a request that has passed {@link #check}. */
    public static Event read(Iterable<Map.Entry<String, String>> headers, byte[] body) {
        Map<String, String> attributes = new HashMap<>();
        for (Map.Entry<String, String> header : headers) {
            String name = header.getKey();
            if (name.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                attributes.putIfAbsent(
                        name.substring(PREFIX.length()).toLowerCase(Locale.ROOT), HeaderValues.text(header.getValue()));
            } else if (name.equalsIgnoreCase("content-type")) {
                attributes.put("datacontenttype", header.getValue());
            }
        }
        return new Event(attributes, body);
    }
}
