package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The functions that read into a json column, or into a string that holds JSON. */
final class JsonFunctions {
    private JsonFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "GET_JSON_OBJECT" -> at(given, Type.STRING, found -> found == null ? null : JsonText.unwrap(found));
            case "JSON_VALUE" ->
                at(
                        given,
                        Type.STRING,
                        found -> found == null || found.startsWith("{") || found.startsWith("[")
                                ? null
                                : JsonText.unwrap(found));
            case "JSON_QUERY" -> at(given, Type.JSON, found -> found);
            case "JSON_EXISTS" -> at(given, Type.BOOLEAN, found -> found != null);
            case "JSON_ARRAY_LENGTH" -> given.unary(Type.JSON, Type.LONG, json -> JsonText.length((String) json));
            default -> null;
        };
    }

    private interface Reading {
        @Nullable
        Object of(@Nullable String found);
    }

    private static Expr at(Arguments given, Type result, Reading reading) {
        List<Object> path = path(given.literal(1, "'$.items[0].sku'"));
        return given.binary(
                Type.JSON, Type.STRING, result, (json, unused) -> reading.of(JsonText.find((String) json, path)));
    }

    /** Each step is a field's name or an array's index. */
    private static List<Object> path(String text) {
        Matcher step =
                Pattern.compile("\\.([^.\\[*]+)|\\[([0-9]{1,9})]|\\['([^']*)']").matcher(text);
        List<Object> steps = new ArrayList<>();
        int at = text.startsWith("$") ? 1 : 0;
        while (at > 0 && step.region(at, text.length()).lookingAt()) {
            String name = step.group(1) != null ? step.group(1) : step.group(3);
            steps.add(name != null ? name : Integer.valueOf(step.group(2)));
            at = step.end();
        }
        if (at == 0 || at < text.length()) {
            throw new ArgumentError(
                    CallSyntax.quoted(text) + " is not a path to one JSON value",
                    "write $, then .name, ['name'] or [index] for each step: '$.items[0].sku'");
        }
        return steps;
    }
}
