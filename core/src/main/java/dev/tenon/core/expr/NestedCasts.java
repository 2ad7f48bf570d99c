package dev.tenon.core.expr;

import static java.util.stream.Collectors.joining;

import dev.tenon.core.expr.CallBody.Unary;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import dev.tenon.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts arrays, maps and structs part by part. As in Spark, the fields of two structs pair up by position. */
final class NestedCasts {
    private NestedCasts() {}

    /** Whether two types have the same shape, and each pair of their scalars passes a test. */
    static boolean pairUp(Type from, Type to, BiPredicate<Type, Type> scalars) {
        if (!from.isNested() || !to.isNested()) {
            return scalars.test(from, to);
        }
        return from.kind() == to.kind()
                && parts(from).size() == parts(to).size()
                && !reordersFields(from, to)
                && IntStream.range(0, parts(from).size())
                        .allMatch(i -> pairUp(parts(from).get(i), parts(to).get(i), scalars));
    }

    /** Pairing by position would put a field's value under the name of another. */
    private static boolean reordersFields(Type from, Type to) {
        for (int i = 0; i < from.fields().size(); i++) {
            String name = from.fields().get(i).name();
            if (!name.equalsIgnoreCase(to.fields().get(i).name())
                    && to.fields().stream().anyMatch(field -> field.name().equalsIgnoreCase(name))) {
                return true;
            }
        }
        return false;
    }

    private static List<Type> parts(Type type) {
        return type.kind() == Kind.STRUCT
                ? type.fields().stream().map(Type.Field::type).toList()
                : List.of(type.element());
    }

    /** Returns the type of the first one's shape and names that both convert to. They must {@link #pairUp}. */
    static Type common(Type first, Type second, BiFunction<Type, Type, Type> scalars) {
        return switch (first.kind()) {
            case ARRAY -> Type.array(common(first.element(), second.element(), scalars));
            case MAP -> Type.map(common(first.element(), second.element(), scalars));
            case STRUCT ->
                Type.struct(IntStream.range(0, first.fields().size())
                        .mapToObj(i -> new Type.Field(
                                first.fields().get(i).name(),
                                common(parts(first).get(i), parts(second).get(i), scalars)))
                        .toList());
            default -> scalars.apply(first, second);
        };
    }

    /** Returns the conversion between types that {@link #pairUp}. It asks for those of their scalars in order. */
    static Unary conversion(Type from, Type to, BiFunction<Type, Type, Unary> scalars) {
        if (!from.isNested() || !to.isNested()) {
            return scalars.apply(from, to);
        }
        List<Unary> each = new ArrayList<>();
        for (int i = 0; i < parts(from).size(); i++) {
            each.add(conversion(parts(from).get(i), parts(to).get(i), scalars));
        }
        return switch (from.kind()) {
            case ARRAY -> array -> NestedValues.each(array, each.get(0));
            case MAP -> map -> NestedValues.eachValue(map, each.get(0));
            default ->
                struct -> {
                    List<@Nullable Object> fields = new ArrayList<>(Values.asList(struct));
                    for (int i = 0; i < fields.size(); i++) {
                        Object field = fields.get(i);
                        fields.set(i, field == null ? null : each.get(i).apply(field));
                    }
                    return Values.list(fields);
                };
        };
    }

    /** Whether a value says nothing of its parts' types, as {@code ARRAY()} and {@code ARRAY(NULL)} do not. */
    static boolean isUntyped(Expr expr) {
        if (!(expr instanceof Constant constant) || constant.value() == null) {
            return false;
        }
        Object value = constant.value();
        return expr.type() == Type.map(Type.STRING)
                ? Values.asMap(value).values().stream().allMatch(part -> part == null)
                : expr.type() == Type.array(Type.STRING)
                        && Values.asList(value).stream().allMatch(part -> part == null);
    }

    /** Prints a value as Spark casts it to a string: {@code [1, 2]}, <code>{a -> 1}</code> or <code>{1, x}</code>. */
    static String text(Type type, @Nullable Object value) {
        if (value == null || !type.isNested()) {
            return value == null ? "null" : (String) Casts.toText(type).apply(value);
        }
        StringJoiner out =
                type.kind() == Kind.ARRAY ? new StringJoiner(", ", "[", "]") : new StringJoiner(", ", "{", "}");
        if (type.kind() == Kind.MAP) {
            Values.asMap(value).forEach((key, each) -> out.add(key + " -> " + text(type.element(), each)));
        } else {
            List<@Nullable Object> parts = Values.asList(value);
            for (int i = 0; i < parts.size(); i++) {
                Text.checkLength(out.add(text(type.partAt(i), parts.get(i))).length());
            }
        }
        return out.toString();
    }

    /** Writes a constant as the call that makes it. */
    static String sql(Type type, Object value) {
        if (type.kind() == Kind.MAP) {
            return Values.asMap(value).entrySet().stream()
                    .map(entry -> CallSyntax.quoted(entry.getKey()) + ", "
                            + new Constant(type.element(), entry.getValue()).sql())
                    .collect(joining(", ", "MAP(", ")"));
        }
        boolean isArray = type.kind() == Kind.ARRAY;
        List<@Nullable Object> parts = Values.asList(value);
        return IntStream.range(0, parts.size())
                .mapToObj(i ->
                        (isArray ? "" : CallSyntax.quoted(type.fields().get(i).name()) + ", ")
                                + new Constant(type.partAt(i), parts.get(i)).sql())
                .collect(joining(", ", isArray ? "ARRAY(" : "NAMED_STRUCT(", ")"));
    }
}
