package dev.tenon.join.expr;

import static dev.tenon.join.value.Type.BOOLEAN;
import static dev.tenon.join.value.Type.LONG;
import static dev.tenon.join.value.Type.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The functions on strings. */
final class TextFunctions {
    private TextFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "UPPER" -> given.unary(STRING, STRING, text -> ((String) text).toUpperCase(Locale.ROOT));
            case "LOWER" -> given.unary(STRING, STRING, text -> ((String) text).toLowerCase(Locale.ROOT));
            case "INITCAP" -> given.unary(STRING, STRING, text -> Text.initCap((String) text));
            case "LENGTH" -> given.unary(STRING, LONG, text -> (long) Text.length((String) text));
            case "TRIM" -> trim(given, true, true);
            case "LTRIM" -> trim(given, true, false);
            case "RTRIM" -> trim(given, false, true);
            case "SUBSTRING" ->
                given.variadic(
                        List.of(STRING, LONG),
                        STRING,
                        v -> Text.substring((String) v[0], (Long) v[1], v.length > 2 ? (Long) v[2] : Long.MAX_VALUE));
            case "LEFT" -> given.binary(STRING, LONG, STRING, (text, n) -> Text.substring((String) text, 1, (Long) n));
            case "RIGHT" ->
                given.binary(
                        STRING,
                        LONG,
                        STRING,
                        (text, n) -> (Long) n <= 0 ? "" : Text.substring((String) text, -(Long) n, Long.MAX_VALUE));
            case "REPLACE" ->
                given.variadic(
                        List.of(STRING),
                        STRING,
                        v -> Text.replace((String) v[0], (String) v[1], v.length > 2 ? (String) v[2] : ""));
            case "CONCAT" -> given.variadic(List.of(STRING), STRING, TextFunctions::concat);
            case "CONCAT_WS" -> concatWithSeparator(given);
            case "LPAD" -> pad(given, true);
            case "RPAD" -> pad(given, false);
            case "REPEAT" -> given.binary(STRING, LONG, STRING, (text, n) -> Text.repeat((String) text, (Long) n));
            case "REVERSE" ->
                given.unary(
                        STRING,
                        STRING,
                        text -> new StringBuilder((String) text).reverse().toString());
            case "INSTR" -> given.binary(STRING, STRING, LONG, (a, b) -> Text.locate((String) b, (String) a, 1));
            case "LOCATE" ->
                given.variadic(
                        List.of(STRING, STRING, LONG),
                        LONG,
                        v -> Text.locate((String) v[0], (String) v[1], v.length > 2 ? (Long) v[2] : 1));
            case "CONTAINS" -> given.binary(STRING, STRING, BOOLEAN, (a, b) -> ((String) a).contains((String) b));
            case "STARTSWITH" -> given.binary(STRING, STRING, BOOLEAN, (a, b) -> ((String) a).startsWith((String) b));
            case "ENDSWITH" -> given.binary(STRING, STRING, BOOLEAN, (a, b) -> ((String) a).endsWith((String) b));
            case "SPLIT_PART" ->
                given.variadic(
                        List.of(STRING, STRING, LONG),
                        STRING,
                        v -> Text.part((String) v[0], (String) v[1], (Long) v[2]));
            case "SUBSTRING_INDEX" ->
                given.variadic(
                        List.of(STRING, STRING, LONG),
                        STRING,
                        v -> Text.parts((String) v[0], (String) v[1], (Long) v[2]));
            case "MD5" -> given.unary(STRING, STRING, text -> digest("MD5", text));
            case "SHA1" -> given.unary(STRING, STRING, text -> digest("SHA-1", text));
            case "SHA2" ->
                given.binary(
                        STRING,
                        LONG,
                        STRING,
                        (text, bits) -> digest((Long) bits == 0 ? "SHA-256" : "SHA-" + bits, text));
            default -> null;
        };
    }

    private static Expr trim(Arguments given, boolean start, boolean end) {
        return given.count() == 1
                ? given.unary(STRING, STRING, text -> Text.trim((String) text, " ", start, end))
                : given.binary(STRING, STRING, STRING, (a, b) -> Text.trim((String) a, (String) b, start, end));
    }

    private static Expr pad(Arguments given, boolean start) {
        return given.variadic(
                List.of(STRING, LONG, STRING),
                STRING,
                v -> Text.pad((String) v[0], (Long) v[1], v.length > 2 ? (String) v[2] : " ", start));
    }

    private static String concat(Object[] values) {
        StringBuilder joined = new StringBuilder();
        for (Object value : values) {
            Text.checkLength(joined.append((String) value).length());
        }
        return joined.toString();
    }

    private static Expr concatWithSeparator(Arguments given) {
        List<Expr> all = Coercion.allTo(STRING, given.all());
        List<Expr> parts = all.subList(1, all.size());
        Spelling spelling = Spelling.function(given.name(), all.size());
        return Call.of(Op.NULL_IF_FIRST_IS, STRING, all, spelling, (row, failures) -> {
            if (!(all.get(0).evaluate(row, failures) instanceof String separator)) {
                return null;
            }
            StringJoiner joined = new StringJoiner(separator);
            for (Expr part : parts) {
                if (part.evaluate(row, failures) instanceof String text
                        && joined.add(text).length() > Text.MAX_CHARS) {
                    failures.add();
                    return null;
                }
            }
            return joined.toString();
        });
    }

    private static String digest(String algorithm, Object text) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance(algorithm).digest(((String) text).getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new Failed();
        }
    }
}
