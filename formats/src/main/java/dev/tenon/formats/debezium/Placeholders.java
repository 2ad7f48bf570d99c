package dev.tenon.formats.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.engine.decode.RawRecord;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Debezium's spellings of a value that the database left out of a change, such as an unchanged TOAST value. */
final class Placeholders {
    private static final String TEXT = "__debezium_unavailable_value";
    private static final byte[] BYTES = TEXT.getBytes(UTF_8);
    private static final String BASE64 = Base64.getEncoder().encodeToString(BYTES);
    private static final String NUMBERS = Arrays.toString(BYTES).replace(" ", "");
    private static final String HSTORE = "{\"" + TEXT + "\":\"" + TEXT + "\"}";
    private static final int LONGEST = 400;

    /** The placeholders for text, bytes (base64, hex), UUIDs, arrays of these or numbers, hstore and geometry. */
    private static final Set<String> SPELLINGS = Stream.concat(
                    Stream.of(
                                    TEXT,
                                    BASE64,
                                    HexFormat.of().formatHex(BYTES),
                                    UUID.nameUUIDFromBytes(BYTES).toString())
                            .flatMap(text -> Stream.of(text, "[\"" + text + "\"]")),
                    Stream.of(
                            NUMBERS,
                            NUMBERS.replaceAll("\\d+", "$0.0"),
                            HSTORE,
                            "[" + HSTORE + "]",
                            "{\"wkb\":\"" + BASE64 + "\",\"srid\":null}"))
            .collect(Collectors.toUnmodifiableSet());

    private Placeholders() {}

    /** Whether a string's text, or the compact JSON of an array or object, is a placeholder. */
    static boolean match(String text) {
        return text.length() >= TEXT.length() && text.length() <= LONGEST && SPELLINGS.contains(text);
    }

    static boolean match(RawRecord object) {
        byte[] text = object.text();
        return text.length <= LONGEST && match(new String(text, UTF_8).replaceAll("\\s", ""));
    }

    /** Whether Debezium has no placeholder for this array type, and so sends an unchanged value as NULL. */
    static boolean lackFor(ConnectSchema column) {
        ConnectSchema items = column.items();
        if (!column.type().equals("array") || items == null) {
            return false;
        }
        return switch (items.meaning().kind()) {
            case JSON, UUID -> false;
            case DATE -> !items.type().equals("int32");
            case NONE -> !Set.of("string", "bytes", "int32", "int64").contains(items.type());
            case LOCAL_TIMESTAMP, INSTANT, TIME_OF_DAY, AMOUNT, DECIMAL, VARIABLE_DECIMAL, BITS, TEXT -> true;
        };
    }
}
