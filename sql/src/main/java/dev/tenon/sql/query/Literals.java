package dev.tenon.sql.query;

import dev.tenon.core.expr.ArgumentError;
import dev.tenon.core.expr.Bytes;
import dev.tenon.core.expr.Coercion;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Parses SQL literals. */
final class Literals {
    private static final int MAX_NUMBER_CHARS = 1000;

    private Literals() {}

    /** The literal that comes next; null, with nothing read, if none does. */
    static @Nullable Expr read(Tokens tokens) {
        Token first = tokens.peek();
        if (first.kind() == Token.Kind.STRING) {
            return Constant.of(tokens.next().text());
        }
        if (first.kind() == Token.Kind.NUMBER) {
            return number(tokens.next().text(), first.offset());
        }
        if (tokens.take("NULL")) {
            return Constant.NULL;
        }
        if (tokens.take("TRUE") || tokens.take("FALSE")) {
            return new Constant(Type.BOOLEAN, first.is("TRUE"));
        }
        boolean time = first.is("TIMESTAMP") || first.is("TIMESTAMP_LTZ") || first.is("TIMESTAMP_NTZ");
        if ((time || first.is("DATE") || startsBytes(tokens)) && tokens.peek(1).kind() == Token.Kind.STRING) {
            tokens.next();
            String text = tokens.next().text();
            try {
                return first.is("X") ? Bytes.literal(text) : Coercion.literal(time ? Type.TIMESTAMP : Type.DATE, text);
            } catch (ArgumentError e) {
                throw new QueryError(QueryError.Code.WRONG_TYPE, first.offset(), e.reason(), e.fix());
            }
        }
        return Intervals.read(tokens);
    }

    private static boolean startsBytes(Tokens tokens) {
        return tokens.peek().is("X") && tokens.peek(1).offset() == tokens.peek().offset() + 1;
    }

    /** As in Spark: a point makes a decimal, an exponent a double, and a suffix names the type. */
    static Expr number(String written, int offset) {
        String text = written.toUpperCase(Locale.ROOT);
        char last = text.charAt(text.length() - 1);
        String suffix =
                text.endsWith("BD") ? "BD" : "DF".indexOf(last) >= 0 ? "D" : "LSY".indexOf(last) >= 0 ? "L" : "";
        try {
            if (text.length() > MAX_NUMBER_CHARS) {
                throw notANumber("of over " + MAX_NUMBER_CHARS + " digits", offset);
            }
            BigDecimal value = new BigDecimal(text.substring(0, text.length() - suffix.length()));
            if (Math.abs((long) value.scale()) > MAX_NUMBER_CHARS || value.precision() > MAX_NUMBER_CHARS) {
                throw notANumber(written, offset);
            }
            if (suffix.equals("D") || (suffix.isEmpty() && text.contains("E"))) {
                if (Double.isInfinite(value.doubleValue())) {
                    throw notANumber(written, offset);
                }
                return new Constant(Type.DOUBLE, value.doubleValue());
            }
            boolean fits = suffix.isEmpty()
                    && !text.contains(".")
                    && value.toBigInteger().bitLength() < Long.SIZE;
            return fits || suffix.equals("L") ? Constant.of(value.longValueExact()) : new Constant(Type.DECIMAL, value);
        } catch (NumberFormatException | ArithmeticException e) {
            throw notANumber(written, offset);
        }
    }

    private static QueryError notANumber(String written, int offset) {
        return new QueryError(
                QueryError.Code.SYNTAX,
                offset,
                "the number " + written + " cannot be read",
                "write a number as 42, 4.2 or 4.2e3, a length of time as INTERVAL '30' MINUTE, and a name that starts with a digit in backticks");
    }
}
