package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.WrittenType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The functions between JSON text and values. */
public final class JsonConversions {
    private JsonConversions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "FROM_JSON" -> fromJson(given);
            case "TO_JSON" -> written(given, JsonWriting.AS_SPARK);
            case "JSON_STRING" -> written(given, JsonWriting.AS_RESULTS);
            case "JSON_OBJECT" -> object(given, true);
            case "JSON_ARRAY" -> array(given, false);
            case "JSON_OBJECT_KEYS" ->
                given.unary(
                        Type.JSON,
                        Type.array(Type.STRING),
                        json -> json.toString().startsWith("{")
                                ? NestedValues.list(
                                        JsonText.members((String) json).keySet())
                                : null);
            default -> null;
        };
    }

    /** Builds {@code JSON_OBJECT(... ABSENT ON NULL)}. */
    public static Expr objectWithoutNulls(List<Expr> keysAndValues) {
        return object(new Arguments("JSON_OBJECT", keysAndValues), false);
    }

    /** Builds {@code JSON_ARRAY(... NULL ON NULL)}. */
    public static Expr arrayWithNulls(List<Expr> values) {
        return array(new Arguments("JSON_ARRAY", values), true);
    }

    private static CallSyntax syntax(Arguments given, String clause) {
        return given.count() == 0
                ? CallSyntax.function(given.name(), 0)
                : CallSyntax.closed(CallSyntax.around(given.name() + "(", ", ", clause + ")", given.count()));
    }

    private static Expr written(Arguments given, JsonWriting writing) {
        Type type = Coercion.value(given.get(0)).type();
        return given.unary(type, Type.STRING, value -> writing.write(type, value));
    }

    private static Expr fromJson(Arguments given) {
        String schema = given.literal(1, "'sku STRING, qty INT'");
        WrittenType written;
        try {
            written = WrittenType.parseSchema(schema);
        } catch (WrittenType.Invalid e) {
            throw new ArgumentError(CallSyntax.quoted(schema) + " is not a schema: " + e.reason(), e.fix());
        }
        Expr text = given.as(0, Type.STRING);
        Expr read = Call.of(
                Op.NULL_IF_ANY_IS,
                written.type(),
                List.of(text, Constant.of(written.type().name())),
                CallSyntax.function(given.name(), 2),
                (row, failures) -> text.evaluate(row, failures) instanceof String json
                        ? JsonReading.permissive(written.type(), json, failures)
                        : null);
        return Casts.cast(read, written);
    }

    private static Expr object(Arguments given, boolean keepsNulls) {
        List<Expr> values = Constructors.valuesOfPairs(given);
        List<Expr> all = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            Collections.addAll(all, given.as(2 * i, Type.STRING), values.get(i));
        }
        return NestedArguments.nullAware(syntax(given, keepsNulls ? "" : " ABSENT ON NULL"), Type.STRING, all, v -> {
            Map<String, String> members = new LinkedHashMap<>();
            for (int i = 0; i < v.length; i += 2) {
                if (!(v[i] instanceof String key)) {
                    throw new EvaluationFailure();
                } else if (keepsNulls || v[i + 1] != null) {
                    members.put(key, JsonWriting.AS_RESULTS.write(all.get(i + 1).type(), v[i + 1]));
                }
            }
            StringJoiner object = new StringJoiner(",", "{", "}");
            members.forEach((key, json) -> Text.checkLength(
                    object.add(JsonText.quote(key) + ":" + json).length()));
            return object.toString();
        });
    }

    private static Expr array(Arguments given, boolean keepsNulls) {
        List<Type> types =
                given.all().stream().map(value -> Coercion.value(value).type()).toList();
        return NestedArguments.nullAware(
                syntax(given, keepsNulls ? " NULL ON NULL" : ""), Type.STRING, given.all(), v -> {
                    StringJoiner array = new StringJoiner(",", "[", "]");
                    for (int i = 0; i < v.length; i++) {
                        if (keepsNulls || v[i] != null) {
                            Text.checkLength(array.add(JsonWriting.AS_RESULTS.write(types.get(i), v[i]))
                                    .length());
                        }
                    }
                    return array.toString();
                });
    }
}
