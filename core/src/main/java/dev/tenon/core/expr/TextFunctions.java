package dev.tenon.core.expr;

import static dev.tenon.core.value.Type.BOOLEAN;
import static dev.tenon.core.value.Type.LONG;
import static dev.tenon.core.value.Type.STRING;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The functions on strings. */
final class TextFunctions {

    private TextFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "UPPER" -> given.unary(STRING, STRING, text -> LetterCase.upper((String) text));
            case "LOWER" -> given.unary(STRING, STRING, text -> LetterCase.lower((String) text));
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
            case "LOCATE" -> locate(given);
            case "CONTAINS" ->
                given.binary(STRING, STRING, BOOLEAN, (a, b) -> TextSearch.first((String) a, (String) b, 0) >= 0);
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
            case "SPLIT_INDEX" -> splitIndex(given);
            case "FIND_IN_SET" -> given.binary(STRING, STRING, LONG, (a, b) -> Text.findInSet((String) a, (String) b));
            case "SPACE" -> given.unary(LONG, STRING, n -> Text.repeat(" ", (Long) n));
            case "OVERLAY" ->
                given.variadic(
                        List.of(STRING, STRING, LONG),
                        STRING,
                        v -> Text.overlay((String) v[0], (String) v[1], (Long) v[2], v.length > 3 ? (Long) v[3] : -1));
            case "LIKE", "ILIKE" -> {
                Expr escape = given.count() > 2 ? given.get(2) : Constant.of("\\");
                yield Like.of(given.get(0), given.get(1), escape, given.name().equals("ILIKE"));
            }
            case "ELT" -> chosen(given);
            default -> null;
        };
    }

    private static Expr trim(Arguments given, boolean start, boolean end) {
        if (given.count() == 1) {
            return given.unary(STRING, STRING, text -> Text.trim((String) text, " ", start, end));
        }
        return start == end || hasTextFirst(given)
                ? trimTextFirst(given, start, end)
                : given.binary(STRING, STRING, STRING, (a, b) -> Text.trim((String) b, (String) a, start, end));
    }

    /** {@code TRIM(LEADING characters FROM text)} and its like, given the text and then the characters. */
    static Expr trimTextFirst(Arguments given, boolean start, boolean end) {
        return given.binary(STRING, STRING, STRING, (a, b) -> Text.trim((String) a, (String) b, start, end));
    }

    /**
     * Spark's LTRIM and RTRIM take the characters first, and Flink's and PostgreSQL's the text. Nobody trims a constant
     * by a column, so a constant shows which was meant.
     */
    private static boolean hasTextFirst(Arguments given) {
        if (given.get(0) instanceof Constant || given.get(1) instanceof Constant) {
            return !(given.get(0) instanceof Constant);
        }
        String form = "TRIM(" + (given.name().equals("LTRIM") ? "LEADING" : "TRAILING") + " %s FROM %s)";
        String first = given.get(0).sql();
        String second = given.get(1).sql();
        throw new ArgumentError(
                "Spark and Flink disagree on which argument of " + given.name() + " is the text",
                "write " + form.formatted(first, second) + " for Spark's meaning, or " + form.formatted(second, first)
                        + " for Flink's");
    }

    /** As in Spark, a start that is NULL gives 0. */
    private static Expr locate(Arguments given) {
        if (given.count() == 2 || (given.get(2) instanceof Constant && !Constant.isNull(given.get(2)))) {
            return given.variadic(
                    List.of(STRING, STRING, LONG),
                    LONG,
                    v -> Text.locate((String) v[0], (String) v[1], v.length > 2 ? (Long) v[2] : 1));
        }
        List<Expr> all = List.of(given.as(0, STRING), given.as(1, STRING), given.as(2, LONG));
        return Call.of(Op.NULL_AWARE, LONG, all, CallSyntax.function(given.name(), 3), (row, failures) -> {
            if (!(all.get(2).evaluate(row, failures) instanceof Long from)) {
                return 0L;
            }
            return all.get(0).evaluate(row, failures) instanceof String sought
                            && all.get(1).evaluate(row, failures) instanceof String text
                    ? Text.locate(sought, text, from)
                    : null;
        });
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
        CallSyntax spelling = CallSyntax.function(given.name(), all.size());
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

    private static Expr splitIndex(Arguments given) {
        if (Coercion.isNumber(given.get(1).type())) {
            throw new ArgumentError(
                    "the delimiter " + given.get(1).sql() + " is not text",
                    "put it in quotes, or write CHR(" + given.get(1).sql() + ") for the character of that number");
        }
        return given.variadic(
                List.of(STRING, STRING, LONG), STRING, v -> Text.partAt((String) v[0], (String) v[1], (Long) v[2]));
    }

    private static Expr chosen(Arguments given) {
        List<Expr> all = new ArrayList<>(List.of(given.as(0, LONG)));
        all.addAll(Coercion.allTo(STRING, given.all().subList(1, given.count())));
        return Call.of(
                Op.NULL_IF_FIRST_IS, STRING, all, CallSyntax.function(given.name(), all.size()), (row, failures) -> {
                    if (!(all.get(0).evaluate(row, failures) instanceof Long number)) {
                        return null;
                    }
                    if (number < 1 || number >= all.size()) {
                        failures.add();
                        return null;
                    }
                    return all.get(number.intValue()).evaluate(row, failures);
                });
    }
}
