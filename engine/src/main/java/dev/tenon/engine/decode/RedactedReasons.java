package dev.tenon.engine.decode;

import java.util.List;
import java.util.regex.Pattern;

/** Removes the quoted value from the reason for a rejection, so that row data does not reach the log. */
public final class RedactedReasons {
    private record Quote(Pattern pattern, String replacement) {
        Quote(String regex, String replacement) {
            this(Pattern.compile(regex, Pattern.DOTALL), replacement);
        }
    }

    /** A value may hold quotation marks itself, so each pattern takes as much as it can. */
    private static final List<Quote> QUOTES = List.of(
            new Quote("(column [^:]*?)\\['[^:]*']", "$1[...]"),
            new Quote("(column .*?: )\".{0," + (ColumnErrors.SHOWN_CHARS + "...".length()) + "}\" ", "$1its value "),
            new Quote("(not valid JSON(?: near byte \\d+)?): (?!it ends before).*; ", "$1; "),
            new Quote("could be the text \".*\" or the binary [^;]*", "could be text or binary"),
            new Quote("(does not fit its Avro schema, [^:]*): (?!it ends too early).*", "$1"));

    private RedactedReasons() {}

    public static String withoutValues(String reason) {
        String text = reason;
        for (Quote quote : QUOTES) {
            text = quote.pattern().matcher(text).replaceFirst(quote.replacement());
        }
        return text;
    }
}
