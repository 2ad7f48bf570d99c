package dev.tenon.tools.init;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Guesses from a column's name whether it holds a time or a key, and what it refers to. */
final class NameHints {
    private static final Pattern BOUNDARY = Pattern.compile("[^\\p{L}\\p{N}]+|(?<=\\p{Ll})(?=\\p{Lu})");
    private static final Set<String> EVENT_TIMES =
            Set.of("ts", "time", "timestamp", "eventtime", "eventts", "eventtimestamp");
    private static final Set<String> TIME_WORDS = Set.of(
            "t",
            "ts",
            "time",
            "timestamp",
            "datetime",
            "date",
            "at",
            "epoch",
            "created",
            "updated",
            "modified",
            "when");
    private static final Set<String> KEY_WORDS =
            Set.of("id", "key", "code", "no", "nr", "number", "ref", "uuid", "sku");
    private static final Set<String> CALENDAR_PARTS =
            Set.of("year", "quarter", "month", "week", "day", "hour", "minute", "second");

    private NameHints() {}

    /** Returns the name in lower case with no separators, so that orderId and order_id are equal. */
    static String squeezed(String name) {
        return String.join("", of(name));
    }

    static boolean isEventTime(String name) {
        return EVENT_TIMES.contains(squeezed(name));
    }

    static boolean suggestsTime(String name) {
        return !suggestsKey(name) && (isEventTime(name) || of(name).stream().anyMatch(TIME_WORDS::contains));
    }

    static boolean suggestsKey(String name) {
        List<String> words = of(name);
        return !words.isEmpty() && KEY_WORDS.contains(words.get(words.size() - 1));
    }

    static boolean isCalendarPart(String name) {
        return CALENDAR_PARTS.contains(squeezed(name));
    }

    /** Whether a name, such as customer_id, points to a feed's column, such as id of customers. */
    static boolean refersTo(String name, String feed, String column) {
        return references(feed, column).contains(squeezed(name));
    }

    /** The {@link #squeezed} names that point to a feed's column. */
    static List<String> references(String feed, String column) {
        String own = squeezed(column);
        return Stream.concat(Stream.of(squeezed(feed)), of(feed).stream())
                .flatMap(word -> Stream.of(
                        word,
                        word.replaceFirst("s$", ""),
                        word.replaceFirst("es$", ""),
                        word.replaceFirst("ies$", "y")))
                .filter(word -> !word.isEmpty())
                .map(word -> word + own)
                .toList();
    }

    /** A name of a-z, 0-9 and underscores that starts with a letter. */
    static String feedName(String name) {
        String ascii = Normalizer.normalize(name, Normalizer.Form.NFD)
                .replaceAll("\\p{M}", "")
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "_")
                .replaceAll("^_|_$", "");
        return ascii.isEmpty() ? "data" : ascii.matches("[a-z].*") ? ascii : "data_" + ascii;
    }

    private static List<String> of(String name) {
        return BOUNDARY.splitAsStream(name)
                .filter(word -> !word.isEmpty())
                .map(word -> word.toLowerCase(Locale.ROOT))
                .toList();
    }
}
