package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The functions that turn text into {@link Bytes} and back. */
final class EncodingFunctions {
    private static final int BASE64_LINE = 76;

    private EncodingFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "BINARY" -> Bytes.of(Bytes.unmarked(Bytes.textual(given.get(0))));
            case "OCTET_LENGTH" -> given.ofBytes(LONG, bytes -> (long) bytes.length);
            case "BIT_LENGTH" -> given.ofBytes(LONG, bytes -> 8L * bytes.length);
            case "HEX" ->
                Coercion.isNumber(given.get(0).type())
                        ? given.unary(
                                LONG, STRING, n -> Long.toHexString((Long) n).toUpperCase(Locale.ROOT))
                        : given.ofBytes(STRING, Bytes::hex);
            case "UNHEX" -> toBytes(given, Bytes::fromHex);
            case "BASE64" -> given.ofBytes(STRING, bytes -> base64(Base64.getMimeEncoder(), bytes));
            case "TO_BASE64" -> given.ofBytes(STRING, bytes -> base64(Base64.getEncoder(), bytes));
            case "UNBASE64" -> toBytes(given, Base64.getMimeDecoder()::decode);
            case "FROM_BASE64" -> given.unary(STRING, STRING, text -> new String(strictBase64((String) text), UTF_8));
            case "TO_BINARY" -> toBinary(given.withDefaults(2, Constant.of("hex")));
            case "ENCODE" -> {
                Charset charset = charset(given);
                yield toBytes(given, text -> encode(text, charset));
            }
            case "DECODE" -> {
                Charset charset = charset(given);
                yield given.ofBytes(STRING, bytes -> decode(bytes, charset));
            }
            case "IS_VALID_UTF8" ->
                given.ofBytes(BOOLEAN, bytes -> Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8)));
            case "MAKE_VALID_UTF8" -> given.ofBytes(STRING, bytes -> new String(bytes, UTF_8));
            case "VALIDATE_UTF8" -> given.ofBytes(STRING, bytes -> decode(bytes, UTF_8));
            default -> null;
        };
    }

    private static Expr toBytes(Arguments given, Function<String, byte[]> function) {
        return Bytes.of(given.variadic(List.of(STRING), STRING, v -> Bytes.held(function.apply((String) v[0]))));
    }

    private static Expr toBinary(Arguments given) {
        if (Constant.isNull(given.get(1))) {
            return Bytes.of(Constant.NULL);
        }
        String format = given.literal(1, "'base64'");
        return switch (format.toLowerCase(Locale.ROOT)) {
            case "hex" -> toBytes(given, Bytes::fromHex);
            case "base64" -> toBytes(given, EncodingFunctions::strictBase64);
            case "utf-8", "utf8" -> toBytes(given, text -> text.getBytes(UTF_8));
            default ->
                throw new ArgumentError(
                        CallSyntax.quoted(format) + " is not a way to write bytes", "use 'hex', 'base64' or 'utf-8'");
        };
    }

    private static String base64(Base64.Encoder encoder, byte[] bytes) {
        long chars = (bytes.length + 2L) / 3 * 4;
        Text.checkLength(chars + chars / BASE64_LINE * 2);
        return encoder.encodeToString(bytes);
    }

    /** Skips white space before the padding, and fails on anything else that does not belong. */
    private static byte[] strictBase64(String text) {
        StringBuilder digits = new StringBuilder(text.length());
        boolean padded = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            padded |= c == '=';
            if (padded || !Character.isWhitespace(c)) {
                digits.append(c);
            }
        }
        return Base64.getDecoder().decode(digits.toString());
    }

    private static Charset charset(Arguments given) {
        String name = given.literal(1, "'UTF-8'");
        return switch (name.toUpperCase(Locale.ROOT)) {
            case "US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32" -> Charset.forName(name);
            default ->
                throw new ArgumentError(
                        CallSyntax.quoted(name) + " is not a character set that " + given.name() + " knows",
                        "use one of US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE, UTF-32");
        };
    }

    private static byte[] encode(String text, Charset charset) {
        if (!charset.newEncoder().canEncode(text)) {
            throw new EvaluationFailure();
        }
        return text.getBytes(charset);
    }

    private static String decode(byte[] bytes, Charset charset) {
        try {
            return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new EvaluationFailure();
        }
    }
}
