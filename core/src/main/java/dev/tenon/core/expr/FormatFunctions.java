package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.DECIMAL;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.Formatter;
import java.util.IllegalFormatException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The functions that print or read values by a pattern. They follow American usage, wherever they run. */
final class FormatFunctions {
    private static final String FORMAT_EXAMPLE = "for example FORMAT_STRING('%s has %5d at %.2f', text, long, double)";

    private FormatFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "FORMAT_STRING" -> formatString(given);
            case "FORMAT_NUMBER" -> formatNumber(given);
            case "TO_CHAR" -> {
                if (Coercion.isTime(given.get(0).type())) {
                    yield FunctionRegistry.call("DATE_FORMAT", given.all());
                }
                NumberPattern pattern = new NumberPattern(given.literal(1, NumberPattern.EXAMPLE));
                yield given.binary(DECIMAL, STRING, STRING, (number, unused) -> pattern.print((BigDecimal) number));
            }
            case "TO_NUMBER" -> {
                NumberPattern pattern = new NumberPattern(given.literal(1, NumberPattern.EXAMPLE));
                yield given.binary(STRING, STRING, DECIMAL, (text, unused) -> pattern.parse((String) text));
            }
            default -> null;
        };
    }

    private static Expr formatString(Arguments given) {
        String format = given.literal(0, "'%s has %d'");
        List<Expr> values = given.all().subList(1, given.count());
        checkFields(format);
        try {
            print(format, values.stream().map(FormatFunctions::sample).toArray());
        } catch (IllegalFormatException e) {
            throw new ArgumentError(
                    CallSyntax.quoted(format) + " does not fit the values after it: " + e.getMessage(), FORMAT_EXAMPLE);
        } catch (EvaluationFailure e) {
            throw new ArgumentError("the fields of this format are too wide", "use narrower ones");
        }
        CallSyntax spelling = CallSyntax.function(given.name(), given.count());
        return Call.of(Op.NULL_IF_FIRST_IS, STRING, given.all(), spelling, (row, failures) -> {
            try {
                @Nullable Object[] all = new Object[values.size()];
                for (int i = 0; i < all.length; i++) {
                    Object value = values.get(i).evaluate(row, failures);
                    all[i] = value instanceof BigDecimal decimal ? Numbers.bounded(decimal) : value;
                }
                return print(format, all);
            } catch (EvaluationFailure | IllegalFormatException e) {
                failures.add();
                return null;
            }
        });
    }

    /** Refuses fields that could fill the heap, or that depend on the machine. */
    private static void checkFields(String format) {
        Matcher field = Pattern.compile("%(?:\\d++\\$)?+[-#+ 0,(<]*+(\\d*+)(?:\\.(\\d++))?+(.)")
                .matcher(format);
        while (field.find()) {
            if (isTooLarge(field.group(1)) || isTooLarge(field.group(2))) {
                throw new ArgumentError(
                        field.group() + " has a width or a precision of over " + Numbers.MAX_DIGITS,
                        "use a smaller one, or LPAD");
            }
            if ("tThH".contains(field.group(3))) {
                throw new ArgumentError(
                        field.group() + " is not a field that FORMAT_STRING prints",
                        "use DATE_FORMAT for a time, and HASH for a hash");
            }
        }
    }

    private static boolean isTooLarge(@Nullable String digits) {
        return digits != null && !digits.isEmpty() && Double.parseDouble(digits) > Numbers.MAX_DIGITS;
    }

    /** A value of the expression's type, with which the format is tried while the query is planned. */
    private static @Nullable Object sample(Expr value) {
        return Constant.isNull(value)
                ? null
                : switch (Coercion.value(value).type().kind()) {
                    case STRING, JSON -> "";
                    case LONG -> Long.valueOf(0);
                    case DOUBLE -> Double.valueOf(0);
                    case DECIMAL -> BigDecimal.ZERO;
                    case BOOLEAN -> false;
                    case TIMESTAMP, DATE, ARRAY, MAP, STRUCT ->
                        throw new ArgumentError(
                                Coercion.describe(value) + ", which FORMAT_STRING does not print",
                                "give it as text: CAST(" + value.sql() + " AS STRING)");
                };
    }

    private static String print(String format, @Nullable Object[] values) {
        BoundedText out = new BoundedText(new StringBuilder());
        try (Formatter formatter = new Formatter(out, Locale.US)) {
            formatter.format(format, values);
        }
        return out.text().toString();
    }

    /** Fails before it grows too long, as it would if a format printed one long value many times. */
    private record BoundedText(StringBuilder text) implements Appendable {
        @Override
        public Appendable append(CharSequence more) {
            return append(more, 0, more.length());
        }

        @Override
        public Appendable append(CharSequence more, int start, int end) {
            Text.checkLength((long) text.length() + end - start);
            text.append(more, start, end);
            return this;
        }

        @Override
        public Appendable append(char c) {
            return append(String.valueOf(c));
        }
    }

    private static Expr formatNumber(Arguments given) {
        Type type = Coercion.number(given.get(0)).type();
        boolean byPlaces = given.get(1).type() != STRING || Constant.isNull(given.get(1));
        DecimalFormat shared = decimalFormat(byPlaces ? "" : given.literal(1, "'#,##0.00'"));
        return given.binary(type, byPlaces ? LONG : STRING, STRING, (number, shape) -> {
            // A DecimalFormat is not thread-safe.
            DecimalFormat format = (DecimalFormat) shared.clone();
            if (shape instanceof Long places) {
                if (places < 0) {
                    return null;
                }
                if (places > Numbers.MAX_DIGITS) {
                    throw new EvaluationFailure();
                }
                format.setMinimumFractionDigits(places.intValue());
            }
            return format.format(number instanceof BigDecimal decimal ? Numbers.bounded(decimal) : number);
        });
    }

    private static DecimalFormat decimalFormat(String pattern) {
        try {
            return new DecimalFormat(
                    pattern.isEmpty() ? "#,##0" : pattern, DecimalFormatSymbols.getInstance(Locale.US));
        } catch (IllegalArgumentException e) {
            throw new ArgumentError(
                    CallSyntax.quoted(pattern) + " is not a pattern for numbers", "for example '#,##0.00'");
        }
    }
}
