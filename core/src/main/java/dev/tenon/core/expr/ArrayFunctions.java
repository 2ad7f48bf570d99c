package dev.tenon.core.expr;

import static dev.tenon.core.expr.NestedArguments.array;
import static dev.tenon.core.expr.NestedArguments.arrayAndElement;
import static dev.tenon.core.expr.NestedArguments.nullAware;
import static dev.tenon.core.expr.NestedArguments.strict;
import static dev.tenon.core.value.Values.asList;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The functions on arrays, with Spark's meaning. */
final class ArrayFunctions {
    private ArrayFunctions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "SIZE", "ARRAY_SIZE" ->
                strict(given, Type.LONG, List.of(array(given, 0)), v ->
                        (long) asList(v[0]).size());
            case "GET" -> at(given, v -> element(asList(v[0]), (Long) v[1], true));
            case "ELEMENT_AT", "TRY_ELEMENT_AT" -> {
                boolean lenient = given.name().startsWith("TRY");
                yield at(given, v -> element(asList(v[0]), fromOne(asList(v[0]), (Long) v[1]), lenient));
            }
            case "ARRAY_CONTAINS" ->
                strict(given, Type.BOOLEAN, arrayAndElement(given, 1), v -> {
                    boolean found = position(v[0], v[1]) > 0;
                    return (found || !hasNull(v[0])) ? Boolean.valueOf(found) : null;
                });
            case "ARRAY_POSITION" -> strict(given, Type.LONG, arrayAndElement(given, 1), v -> position(v[0], v[1]));
            case "ARRAY_MIN" -> extreme(given, Values::compare);
            case "ARRAY_MAX" -> extreme(given, (a, b) -> Values.compare(b, a));
            case "ARRAY_DISTINCT" -> reshaping(given, elements -> distinct(elements, element -> true));
            case "ARRAY_COMPACT" -> reshaping(given, elements -> only(elements, Objects::nonNull));
            case "ARRAY_REVERSE" -> reshaping(given, ArrayFunctions::reversed);
            case "ARRAY_SORT" ->
                given.count() == 1 ? reshaping(given, elements -> sorted(elements, true, false)) : sort(given);
            case "SORT_ARRAY" -> sort(given);
            case "SLICE" -> part(given, v -> slice(asList(v[0]), (Long) v[1], (Long) v[2]));
            case "ARRAY_SLICE" -> part(given, ArrayFunctions::between);
            case "FLATTEN" -> flatten(given);
            case "ARRAY_CONCAT" -> combining(given, v -> joined(Arrays.asList(v)));
            case "ARRAY_UNION" -> combining(given, v -> distinct(joined(Arrays.asList(v)), element -> true));
            case "ARRAY_INTERSECT" -> combining(given, v -> distinct(asList(v[0]), setOf(v[1])::contains));
            case "ARRAY_EXCEPT" -> combining(given, v -> distinct(asList(v[0]), Predicate.not(setOf(v[1])::contains)));
            case "ARRAYS_OVERLAP" ->
                strict(given, Type.BOOLEAN, NestedArguments.alike(Kind.ARRAY, given), v -> overlap(v[0], v[1]));
            case "ARRAY_REMOVE" -> {
                List<Expr> both = arrayAndElement(given, 1);
                yield strict(
                        given, both.get(0).type(), both, v -> only(asList(v[0]), e -> Values.compare(e, v[1]) != 0));
            }
            case "ARRAY_APPEND" -> inserting(given, 1, Constant.of(-1));
            case "ARRAY_PREPEND" -> inserting(given, 1, Constant.of(1));
            case "ARRAY_INSERT" -> inserting(given, 2, given.as(1, Type.LONG));
            case "ARRAYS_ZIP" -> zip(given);
            default -> null;
        };
    }

    /** Returns the element at an index from 0. Where there is none, it fails unless it is lenient. */
    static @Nullable Object element(List<@Nullable Object> elements, long index, boolean lenient) {
        if (index >= 0 && index < elements.size()) {
            return elements.get((int) index);
        } else if (lenient) {
            return null;
        }
        throw new EvaluationFailure();
    }

    /** Turns a position from 1, or a negative one from the end, into an index from 0. */
    private static long fromOne(List<@Nullable Object> elements, long position) {
        if (position == 0) {
            throw new EvaluationFailure();
        }
        return position > 0 ? position - 1 : elements.size() + position;
    }

    private static Expr at(Arguments given, CallBody.Variadic function) {
        Expr array = array(given, 0);
        return strict(given, array.type().element(), List.of(array, given.as(1, Type.LONG)), function);
    }

    private static Expr part(Arguments given, CallBody.Variadic function) {
        Type type = array(given, 0).type();
        return given.variadic(List.of(type, Type.LONG), type, function);
    }

    private static Expr reshaping(Arguments given, UnaryOperator<List<@Nullable Object>> function) {
        Expr array = array(given, 0);
        return strict(given, array.type(), List.of(array), v -> function.apply(asList(v[0])));
    }

    private static Expr combining(Arguments given, CallBody.Variadic function) {
        List<Expr> arrays = NestedArguments.alike(Kind.ARRAY, given);
        return strict(given, arrays.get(0).type(), arrays, function);
    }

    private static Expr extreme(Arguments given, Comparator<@Nullable Object> order) {
        Expr array = array(given, 0);
        return strict(given, array.type().element(), List.of(array), v -> {
            List<@Nullable Object> values = only(asList(v[0]), Objects::nonNull);
            return values.isEmpty() ? null : Collections.min(values, order);
        });
    }

    private static long position(Object array, Object sought) {
        List<@Nullable Object> elements = asList(array);
        for (int i = 0; i < elements.size(); i++) {
            if (Values.compare(elements.get(i), sought) == 0) {
                return i + 1L;
            }
        }
        return 0;
    }

    private static boolean hasNull(Object array) {
        return asList(array).stream().anyMatch(Objects::isNull);
    }

    private static Set<@Nullable Object> setOf(Object array) {
        Set<@Nullable Object> set = new TreeSet<>(Values::compare);
        set.addAll(asList(array));
        return set;
    }

    private static List<@Nullable Object> only(List<@Nullable Object> elements, Predicate<@Nullable Object> kept) {
        return elements.stream().filter(kept).toList();
    }

    private static List<@Nullable Object> distinct(List<@Nullable Object> elements, Predicate<@Nullable Object> kept) {
        Set<@Nullable Object> seen = new TreeSet<>(Values::compare);
        return only(elements, element -> kept.test(element) && seen.add(element));
    }

    private static List<@Nullable Object> reversed(List<@Nullable Object> elements) {
        List<@Nullable Object> reversed = new ArrayList<>(elements);
        Collections.reverse(reversed);
        return Collections.unmodifiableList(reversed);
    }

    private static Expr sort(Arguments given) {
        Type type = array(given, 0).type();
        return given.variadic(List.of(type, Type.BOOLEAN), type, v -> {
            boolean ascending = v.length < 2 || (Boolean) v[1];
            return sorted(asList(v[0]), ascending, v.length > 2 ? (Boolean) v[2] : ascending);
        });
    }

    private static List<@Nullable Object> sorted(
            List<@Nullable Object> elements, boolean ascending, boolean nullsFirst) {
        List<@Nullable Object> sorted = new ArrayList<>(elements);
        sorted.sort((a, b) ->
                ((a == null || b == null) ? nullsFirst : ascending) ? Values.compare(a, b) : Values.compare(b, a));
        return Collections.unmodifiableList(sorted);
    }

    private static Object slice(List<@Nullable Object> elements, long position, long length) {
        long start = fromOne(elements, position);
        if (length < 0) {
            throw new EvaluationFailure();
        }
        return start < 0 || start >= elements.size()
                ? List.of()
                : Values.list(elements.subList((int) start, (int) (start + Math.min(length, elements.size() - start))));
    }

    /** Flink's slice, which names the last position instead of a length, and takes 0 for 1. */
    private static Object between(Object[] values) {
        List<@Nullable Object> elements = asList(values[0]);
        long first = (Long) values[1];
        long last = values.length > 2 ? (Long) values[2] : elements.size();
        long from = Math.max(1, first < 0 ? first + elements.size() + 1 : first);
        long to = Math.min(elements.size(), Math.max(1, last < 0 ? last + elements.size() + 1 : last));
        return from > to ? List.of() : Values.list(elements.subList((int) from - 1, (int) to));
    }

    private static Expr flatten(Arguments given) {
        Expr arrays = array(given, 0);
        if (arrays.type().element().kind() != Kind.ARRAY) {
            throw new ArgumentError(
                    Coercion.describe(arrays) + ", but FLATTEN needs an array of arrays",
                    "to make a row of each element, write CROSS JOIN UNNEST(" + arrays.sql() + ")");
        }
        return strict(
                given, arrays.type().element(), List.of(arrays), v -> hasNull(v[0]) ? null : joined(asList(v[0])));
    }

    private static List<@Nullable Object> joined(List<? extends @Nullable Object> arrays) {
        NestedValues.ArrayBuilder all = new NestedValues.ArrayBuilder();
        arrays.forEach(array -> asList(Objects.requireNonNull(array)).forEach(all::add));
        return all.build();
    }

    private static @Nullable Boolean overlap(Object first, Object second) {
        Set<@Nullable Object> others = setOf(second);
        if (asList(first).stream().anyMatch(element -> element != null && others.contains(element))) {
            return true;
        }
        boolean unknown = !asList(first).isEmpty() && !others.isEmpty() && (hasNull(first) || hasNull(second));
        return unknown ? null : Boolean.FALSE;
    }

    private static Expr inserting(Arguments given, int valueIndex, Expr position) {
        List<Expr> both = arrayAndElement(given, valueIndex);
        return nullAware(
                "ARRAY_INSERT",
                both.get(0).type(),
                List.of(both.get(0), position, both.get(1)),
                v -> v[0] != null && v[1] instanceof Long at ? insert(asList(v[0]), at, v[2]) : null);
    }

    /** The value ends up at the position, and NULLs fill any gap between it and the array. */
    private static Object insert(List<@Nullable Object> elements, long position, @Nullable Object value) {
        long index = fromOne(elements, position) + (position < 0 ? 1 : 0);
        long gap = index < 0 ? -index : Math.max(0, index - elements.size());
        Text.checkLength(Math.multiplyExact(gap, Values.ELEMENT_BYTES));
        List<@Nullable Object> longer = new ArrayList<>(elements);
        longer.addAll(index < 0 ? 0 : elements.size(), Collections.nCopies((int) gap, null));
        longer.add((int) Math.max(0, index), value);
        return NestedValues.list(longer);
    }

    private static Expr zip(Arguments given) {
        List<Expr> arrays = new ArrayList<>();
        List<Type.Field> fields = new ArrayList<>();
        for (int i = 0; i < given.count(); i++) {
            Expr array = array(given, i);
            String name = Nested.nameOf(array);
            boolean named = name != null
                    && fields.stream().noneMatch(field -> field.name().equals(name));
            arrays.add(array);
            fields.add(new Type.Field(
                    named ? Objects.requireNonNull(name) : String.valueOf(i),
                    array.type().element()));
        }
        return strict(given, Type.array(Type.struct(fields)), arrays, v -> {
            int longest = Arrays.stream(v)
                    .mapToInt(array -> asList(array).size())
                    .max()
                    .orElse(0);
            NestedValues.ArrayBuilder zipped = new NestedValues.ArrayBuilder();
            for (int i = 0; i < longest; i++) {
                List<@Nullable Object> struct = new ArrayList<>();
                for (Object array : v) {
                    struct.add(element(asList(array), i, true));
                }
                zipped.add(Values.list(struct));
            }
            return zipped.build();
        });
    }
}
