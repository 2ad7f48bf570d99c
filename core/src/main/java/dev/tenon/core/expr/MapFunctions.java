package dev.tenon.core.expr;

import static dev.tenon.core.expr.NestedArguments.array;
import static dev.tenon.core.expr.NestedArguments.map;
import static dev.tenon.core.expr.NestedArguments.strict;
import static dev.tenon.core.value.Values.asList;
import static dev.tenon.core.value.Values.asMap;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import dev.tenon.core.value.Values;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The functions on maps, with Spark's meaning. A map's keys are text, and its entries are in their order. */
final class MapFunctions {
    private MapFunctions() {}

    static @Nullable Expr call(Arguments given) {
        boolean ofMap = given.count() > 0 && given.get(0).type().kind() == Kind.MAP;
        return switch (given.name()) {
            case "SIZE" ->
                ofMap
                        ? strict(given, Type.LONG, given.all(), v ->
                                (long) asMap(v[0]).size())
                        : null;
            case "ELEMENT_AT", "TRY_ELEMENT_AT" -> ofMap ? Nested.subscript(given.get(0), given.get(1)) : null;
            case "MAP_KEYS" ->
                strict(
                        given,
                        Type.array(Type.STRING),
                        List.of(map(given, 0)),
                        v -> Values.list(asMap(v[0]).keySet()));
            case "MAP_VALUES" -> {
                Expr map = map(given, 0);
                yield strict(
                        given,
                        Type.array(map.type().element()),
                        List.of(map),
                        v -> Values.list(asMap(v[0]).values()));
            }
            case "MAP_ENTRIES" -> entries(given);
            case "MAP_CONTAINS_KEY" ->
                strict(
                        given,
                        Type.BOOLEAN,
                        List.of(map(given, 0), key(given.get(1))),
                        v -> asMap(v[0]).containsKey((String) v[1]));
            case "MAP_CONCAT", "MAP_UNION" -> merged(given);
            case "MAP_FROM_ARRAYS" -> fromArrays(given);
            case "MAP_FROM_ENTRIES" -> fromEntries(given);
            default -> null;
        };
    }

    /** Converts a key to text. A fraction is refused, since 1.0 and 1.00 would be different keys. */
    static Expr key(Expr key) {
        checkKeys(Coercion.value(key).type(), key);
        return Coercion.to(Type.STRING, key);
    }

    private static void checkKeys(Type type, Expr shown) {
        if (type.isNested() || type == Type.DECIMAL || type == Type.DOUBLE) {
            throw new ArgumentError(
                    Coercion.describe(shown) + ", but the keys of a map are text or whole numbers",
                    "convert the keys to STRING with CAST");
        }
    }

    private static Expr entries(Arguments given) {
        Expr map = map(given, 0);
        Type entry = Type.struct(List.of(
                new Type.Field("key", Type.STRING),
                new Type.Field("value", map.type().element())));
        return strict(
                given,
                Type.array(entry),
                List.of(map),
                v -> asMap(v[0]).entrySet().stream()
                        .map(each -> Values.list(Arrays.asList(each.getKey(), each.getValue())))
                        .toList());
    }

    /** A key in two maps fails Spark's MAP_CONCAT, whereas Flink's MAP_UNION takes the later value. */
    private static Expr merged(Arguments given) {
        List<Expr> maps = NestedArguments.alike(Kind.MAP, given);
        boolean laterWins = given.name().equals("MAP_UNION");
        return strict(given, maps.get(0).type(), maps, v -> {
            NestedValues.MapBuilder merged = new NestedValues.MapBuilder();
            Map<String, @Nullable Object> latest = new TreeMap<>();
            for (Object map : v) {
                asMap(map).forEach(laterWins ? latest::put : merged::put);
            }
            latest.forEach(merged::put);
            return merged.build();
        });
    }

    private static Expr fromArrays(Arguments given) {
        Expr keys = array(given, 0);
        Expr values = array(given, 1);
        checkKeys(keys.type().element(), keys);
        List<Expr> both = List.of(Coercion.to(Type.array(Type.STRING), keys), values);
        return strict(given, Type.map(values.type().element()), both, v -> {
            if (asList(v[0]).size() != asList(v[1]).size()) {
                throw new EvaluationFailure();
            }
            NestedValues.MapBuilder map = new NestedValues.MapBuilder();
            for (int i = 0; i < asList(v[0]).size(); i++) {
                map.put(asList(v[0]).get(i), asList(v[1]).get(i));
            }
            return map.build();
        });
    }

    private static Expr fromEntries(Arguments given) {
        Expr entries = array(given, 0);
        List<Type.Field> fields = entries.type().element().fields();
        if (fields.size() != 2) {
            throw new ArgumentError(
                    Coercion.describe(entries) + ", but MAP_FROM_ENTRIES needs structs of a key and a value",
                    "write MAP_FROM_ARRAYS(keys, values)");
        }
        checkKeys(fields.get(0).type(), entries);
        Type entry = Type.struct(List.of(new Type.Field(fields.get(0).name(), Type.STRING), fields.get(1)));
        return strict(given, Type.map(fields.get(1).type()), List.of(Coercion.to(Type.array(entry), entries)), v -> {
            NestedValues.MapBuilder map = new NestedValues.MapBuilder();
            for (Object each : asList(v[0])) {
                if (each == null) {
                    return null;
                }
                map.put(asList(each).get(0), asList(each).get(1));
            }
            return map.build();
        });
    }
}
