package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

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
    private static final int LONGEST = 200;

    /** For text, bytea (base64, hex), arrays of text, bytea, integers and UUIDs, and hstore. */
    private static final Set<String> SPELLINGS = Stream.concat(
                    Stream.of(
                                    TEXT,
                                    Base64.getEncoder().encodeToString(BYTES),
                                    HexFormat.of().formatHex(BYTES))
                            .flatMap(text -> Stream.of(text, "[\"" + text + "\"]")),
                    Stream.of(
                            Arrays.toString(BYTES).replace(" ", ""),
                            "[\"" + UUID.nameUUIDFromBytes(BYTES) + "\"]",
                            "{\"" + TEXT + "\":\"" + TEXT + "\"}"))
            .collect(Collectors.toUnmodifiableSet());

    private Placeholders() {}

    /** Whether a string's text, or the compact JSON of an array or object, is one. */
    static boolean match(String text) {
        return text.length() >= TEXT.length() && text.length() <= LONGEST && SPELLINGS.contains(text);
    }
}
