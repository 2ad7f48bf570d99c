package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.JSON;
import static dev.tenon.core.value.Type.STRING;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Spark's BINARY. No column has this type, so bytes only pass from one function to another, as in
 * {@code BASE64(UNHEX(s))}. They are held as a string with one character for each byte, so that the functions on text
 * work on them too.
 */
public final class Bytes {
    private Bytes() {}

    /** Whether this is bytes, rather than plain text. */
    static boolean is(Expr expr) {
        return expr instanceof Call call && call.spelling().equals(CallSyntax.BYTES);
    }

    /** The value of a literal such as {@code X'1F'}. */
    public static Expr literal(String digits) {
        if (!digits.chars().allMatch(HexFormat::isHexDigit)) {
            throw new ArgumentError(
                    CallSyntax.quoted(digits) + " is not hexadecimal", "write two digits for each byte: X'1F2E'");
        }
        return of(Constant.of(held(fromHex(digits))));
    }

    /** Marks an expression whose values are {@link #held} bytes. */
    static Expr of(Expr held) {
        Expr inner = held instanceof Constant known ? spelt(known.value()) : held;
        CallBody body = CallBody.over(List.of(inner), only -> only.get(0)::evaluate);
        return Call.unfolded(Op.NULL_IF_ANY_IS, STRING, List.of(inner), CallSyntax.BYTES, body);
    }

    /** A {@link Constant} would be written out as text. */
    private static Expr spelt(@Nullable Object value) {
        String sql = value == null ? "BINARY(NULL)" : "X'" + hex(array(value)) + "'";
        return Call.unfolded(
                Op.NULL_AWARE, STRING, List.of(), CallSyntax.closed(List.of(sql)), (row, failures) -> value);
    }

    /** Returns an expression for the {@link #held} bytes of bytes, or of any other value's text in UTF-8. */
    static Expr unmarked(Expr expr) {
        if (is(expr)) {
            return ((Call) expr).arguments().get(0);
        }
        return unmarked(of(new Arguments("BINARY", List.of(expr))
                .unary(STRING, STRING, text -> held(((String) text).getBytes(UTF_8)))));
    }

    /** {@code CAST(bytes AS STRING)}. What is not valid UTF-8 becomes U+FFFD. */
    static Expr toText(Expr bytes) {
        Expr held = unmarked(bytes);
        CallBody body = CallBody.of(held, value -> new String(array(value), UTF_8));
        return Call.of(
                Op.NULL_IF_ANY_IS, STRING, List.of(held), CallSyntax.closed(List.of("CAST(", " AS STRING)")), body);
    }

    /** Converts operands for a comparison in which at least one is bytes. */
    static List<Expr> comparable(List<Expr> operands) {
        return operands.stream().map(each -> unmarked(textual(each))).toList();
    }

    /** Refuses all but text and bytes. Which bytes a number has depends on a width that Tenon does not know. */
    static Expr textual(Expr expr) {
        if (expr.type() != STRING && expr.type() != JSON && !Constant.isNull(expr)) {
            throw new ArgumentError(
                    Coercion.describe(expr) + ", but text or bytes are needed here",
                    "convert it: CAST(" + expr.sql() + " AS STRING)");
        }
        return expr;
    }

    static String held(byte[] bytes) {
        Text.checkLength(bytes.length);
        return new String(bytes, ISO_8859_1);
    }

    static byte[] array(Object held) {
        return ((String) held).getBytes(ISO_8859_1);
    }

    static String hex(byte[] bytes) {
        Text.checkLength(2L * bytes.length);
        return HexFormat.of().withUpperCase().formatHex(bytes);
    }

    /** An odd number of digits is read as if it had a zero in front. */
    static byte[] fromHex(String digits) {
        return HexFormat.of().parseHex(digits.length() % 2 == 0 ? digits : "0" + digits);
    }
}
