package dev.tenon.core.operator;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A W3C {@code traceparent}: the trace that an event belongs to, and the span that sent it. */
public record Trace(long high, long low, long parent, int flags) {
    /** Its name as a header, and as a CloudEvents attribute. */
    public static final String NAME = "traceparent";

    private static final int SAMPLED = 1;
    private static final int LENGTH = 55;
    private static final HexFormat HEX = HexFormat.of();

    /** The pattern allows extra fields, which a later version of the standard may add. */
    private static final Pattern FORM =
            Pattern.compile("(?!ff)[0-9a-f]{2}-([0-9a-f]{16})([0-9a-f]{16})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?");

    /** Parses a header. Returns null if it is absent or invalid, since the standard says to ignore an invalid one. */
    public static @Nullable Trace parse(@Nullable String text) {
        if (text == null) {
            return null;
        }
        Matcher parts = FORM.matcher(text);
        if (!parts.matches() || (text.startsWith("00") && text.length() > LENGTH)) {
            return null;
        }
        Trace trace = new Trace(
                HexFormat.fromHexDigitsToLong(parts.group(1)),
                HexFormat.fromHexDigitsToLong(parts.group(2)),
                HexFormat.fromHexDigitsToLong(parts.group(3)),
                HexFormat.fromHexDigits(parts.group(4)));
        return (trace.high | trace.low) == 0 || trace.parent == 0 ? null : trace;
    }

    /** Whether its sender records it. */
    public boolean isSampled() {
        return (flags & SAMPLED) != 0;
    }

    /** Formats the trace as a header value. */
    public String text() {
        return "00-" + HEX.toHexDigits(high) + HEX.toHexDigits(low) + "-" + HEX.toHexDigits(parent) + "-"
                + HEX.toHexDigits((byte) flags);
    }
}
