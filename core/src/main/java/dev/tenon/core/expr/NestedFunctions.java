package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import org.jspecify.annotations.Nullable;

/** The functions that take or give arrays, maps and structs. */
final class NestedFunctions {
    /** Their part of the {@link FunctionRegistry}'s catalogue. */
    static final String CATALOGUE = """
            ARRAY([value], ...)
            MAP([key], [value], ...)
            STRUCT ROW(value, ...)
            NAMED_STRUCT(name, value, ...)
            ARRAY_REPEAT(value, times)
            SEQUENCE(first, last, [step])
            SIZE CARDINALITY(collection)
            ARRAY_SIZE(array)
            GET(array, index)
            ELEMENT_AT(collection, position)
            TRY_ELEMENT_AT(collection, position)
            ARRAY_CONTAINS(array, value)
            ARRAY_POSITION(array, value)
            ARRAY_MIN(array)
            ARRAY_MAX(array)
            ARRAY_DISTINCT(array)
            ARRAY_COMPACT(array)
            ARRAY_REVERSE(array)
            ARRAY_SORT(array, [order], [nullsFirst])
            SORT_ARRAY(array, [ascending])
            SLICE(array, position, length)
            ARRAY_SLICE(array, first, [last])
            FLATTEN(arrays)
            ARRAY_CONCAT(array, ...)
            ARRAY_UNION(array, other)
            ARRAY_INTERSECT(array, other)
            ARRAY_EXCEPT(array, other)
            ARRAYS_OVERLAP(array, other)
            ARRAY_REMOVE(array, value)
            ARRAY_APPEND(array, value)
            ARRAY_PREPEND(array, value)
            ARRAY_INSERT(array, position, value)
            ARRAYS_ZIP(array, ...)
            MAP_KEYS(map)
            MAP_VALUES(map)
            MAP_ENTRIES(map)
            MAP_CONTAINS_KEY(map, key)
            MAP_CONCAT(map, ...)
            MAP_UNION(map, ...)
            MAP_FROM_ARRAYS(keys, values)
            MAP_FROM_ENTRIES(entries)
            SPLIT(text, pattern, [limit])
            STR_TO_MAP(text, [betweenPairs], [inPair])
            REGEXP_EXTRACT_ALL(text, pattern, [group])
            ARRAY_JOIN(array, separator, [forNull])
            TRANSFORM(array, lambda)
            FILTER(array, lambda)
            EXISTS(array, lambda)
            FORALL(array, lambda)
            AGGREGATE REDUCE(array, start, lambda, [finish])
            ZIP_WITH(array, other, lambda)
            MAP_FILTER(map, lambda)
            TRANSFORM_KEYS(map, lambda)
            TRANSFORM_VALUES(map, lambda)
            FROM_JSON(text, schema)
            TO_JSON(value)
            JSON_STRING(value)
            JSON_OBJECT([key], [value], ...)
            JSON_ARRAY([value], ...)
            JSON_OBJECT_KEYS(json)
            """;

    private NestedFunctions() {}

    /** Builds a call of one of these, or of a function on text that was given an array. Null for any other. */
    static @Nullable Expr call(Arguments given) {
        Expr call = LambdaFunctions.call(given);
        call = call != null ? call : ofTextOrArrays(given);
        call = call != null ? call : Constructors.call(given);
        call = call != null ? call : MapFunctions.call(given);
        call = call != null ? call : ArrayFunctions.call(given);
        call = call != null ? call : SplitFunctions.call(given);
        return call != null ? call : JsonConversions.call(given);
    }

    private static @Nullable Expr ofTextOrArrays(Arguments given) {
        if (given.all().stream().noneMatch(argument -> argument.type().kind() == Type.Kind.ARRAY)) {
            return null;
        }
        return switch (given.name()) {
            case "CONCAT", "REVERSE" -> ArrayFunctions.call(new Arguments("ARRAY_" + given.name(), given.all()));
            case "CONCAT_WS" -> SplitFunctions.concatWithSeparator(given);
            default -> null;
        };
    }
}
