package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the calls that Flink would take too, but answer in another way. Tenon follows Spark. */
public final class FlinkDifferences {
    private FlinkDifferences() {}

    /** Returns a sentence for each kind of difference, which starts with the first call that has it. */
    public static List<String> in(Collection<Expr> exprs) {
        Map<String, String> sentences = new LinkedHashMap<>();
        exprs.forEach(expr -> collect(expr, sentences));
        return List.copyOf(sentences.values());
    }

    private static void collect(Expr expr, Map<String, String> sentences) {
        if (expr instanceof Call call) {
            String difference = call.arguments().isEmpty() ? null : of(call);
            if (difference != null) {
                sentences.computeIfAbsent(difference, text -> call.sql() + " " + text);
            }
            call.arguments().forEach(argument -> collect(argument, sentences));
        }
    }

    private static @Nullable String of(Call call) {
        List<Expr> arguments = call.arguments();
        return switch (call.spelling().word()) {
            case "REGEXP_EXTRACT" ->
                arguments.size() == 2
                        ? "is group 1, or empty text if nothing matches; in Flink it is the whole match, or NULL"
                        : "is empty text if nothing matches; in Flink it is NULL";
            case "GREATEST", "LEAST" -> "skips NULLs; in Flink it is NULL if any argument is";
            case "INITCAP" -> "starts a word only after a space; in Flink, after all but a letter or a digit";
            case "LOCATE" -> call.op() == Op.NULL_AWARE ? "is 0 if the start is NULL; in Flink it is NULL" : null;
            case "DATE_PART" ->
                call.type() == Type.DECIMAL ? "has the fraction of the second; in Flink it is whole" : null;
            case "/" ->
                arguments.stream().allMatch(FlinkDifferences::isWhole)
                        ? "has a fraction; in Flink a quotient of integers is whole, as with DIV"
                        : null;
            case "[" ->
                arguments.get(0).type().kind() == Type.Kind.ARRAY
                        ? "counts from 0; in Flink it counts from 1, as ELEMENT_AT does"
                        : null;
            case "SPLIT" ->
                arguments.get(1) instanceof Constant pattern
                                && String.valueOf(pattern.value())
                                        .chars()
                                        .anyMatch(c -> "\\.[]{}()*+?^$|".indexOf(c) >= 0)
                        ? "splits at a regular expression; Flink takes the delimiter as plain text"
                        : null;
            case "ARRAY_CONTAINS" -> "is NULL if it finds nothing and an element is NULL; in Flink it is FALSE";
            case "ARRAY_SORT" -> arguments.size() == 1 ? "puts NULLs last; Flink puts them first" : null;
            case "STR_TO_MAP" ->
                arguments.get(2) instanceof Constant within && ":".equals(within.value())
                        ? "splits each pair at a colon, which is the default; Flink's default is ="
                        : null;
            default -> null;
        };
    }

    /** Whether the operand of a division was a long before it was made a double. */
    private static boolean isWhole(Expr operand) {
        if (operand instanceof Constant known) {
            return known.value() instanceof Double number && number == Math.rint(number);
        }
        return operand instanceof Call call
                && call.spelling().equals(CallSyntax.UNSEEN)
                && call.arguments().get(0).type() == Type.LONG;
    }
}
