package dev.tenon.core.expr;

import static java.util.stream.Collectors.joining;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Type.Kind;
import dev.tenon.core.value.Values;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The operators that read into an array, a map or a struct. */
public final class Nested {
    private Nested() {}

    /** Builds {@code base.name}: a struct's field, a map's value, or that field of each struct in an array. */
    public static Expr field(Expr base, String name) {
        Expr bound = WindowStruct.field(base, name);
        if (bound != null) {
            return bound;
        }
        Type type = Coercion.value(base).type();
        if (type.kind() == Kind.MAP) {
            return subscript(base, Constant.of(name));
        }
        boolean ofEach = type.kind() == Kind.ARRAY;
        Type struct = ofEach ? type.element() : type;
        if (struct.kind() != Kind.STRUCT) {
            throw new ArgumentError(
                    Coercion.describe(base) + ", which has no field " + name,
                    ofEach ? "take an element first: " + base.sql() + "[0]" : howToReadText(base, "$." + name));
        }
        int position = position(struct, name, base);
        Type.Field field = struct.fields().get(position);
        CallBody.Unary one = value -> Values.asList(value).get(position);
        return Call.of(
                Op.NULL_IF_ANY_IS,
                ofEach ? Type.array(field.type()) : field.type(),
                List.of(base),
                CallSyntax.closed(List.of("", "." + CallSyntax.name(field.name()))),
                CallBody.of(base, ofEach ? array -> NestedValues.each(array, one) : one));
    }

    /** Builds {@code base[index]}. An array counts from 0, and an index outside it is a failure. */
    public static Expr subscript(Expr base, Expr index) {
        Type type = Coercion.value(base).type();
        boolean hasFields = type.kind() == Kind.STRUCT
                || (type.kind() == Kind.ARRAY && type.element().kind() == Kind.STRUCT);
        if (hasFields && index instanceof Constant name && name.value() instanceof String text) {
            return field(base, text);
        }
        if (type.kind() != Kind.ARRAY && type.kind() != Kind.MAP) {
            throw new ArgumentError(
                    Coercion.describe(base) + ", which has no elements",
                    hasFields ? "name a field: " + base.sql() + ".name" : howToReadText(base, "$[0]"));
        }
        boolean isMap = type.kind() == Kind.MAP;
        Expr key = isMap ? MapFunctions.key(index) : Coercion.to(Type.LONG, index);
        return Call.of(
                Op.NULL_IF_ANY_IS,
                type.element(),
                List.of(base, key),
                CallSyntax.closed(List.of("", "[", "]")),
                CallBody.of(
                        base,
                        key,
                        isMap
                                ? (map, name) -> Values.asMap(map).get((String) name)
                                : (array, at) -> ArrayFunctions.element(Values.asList(array), (Long) at, false)));
    }

    /** Returns the name of the column or the field that an expression reads, or null if it is anything else. */
    public static @Nullable String nameOf(Expr expr) {
        if (expr instanceof Slot slot) {
            return slot.name();
        }
        if (expr instanceof Call call && call.arguments().size() == 1) {
            Expr base = call.arguments().get(0);
            Type struct = base.type().kind() == Kind.ARRAY ? base.type().element() : base.type();
            for (Type.Field field : struct.fields()) {
                if (call.sql().equals(base.sql() + "." + CallSyntax.name(field.name()))) {
                    return field.name();
                }
            }
        }
        return null;
    }

    private static int position(Type struct, String name, Expr base) {
        List<String> names = struct.fields().stream().map(Type.Field::name).toList();
        int[] alike = IntStream.range(0, names.size())
                .filter(i -> names.get(i).equalsIgnoreCase(name))
                .toArray();
        if (alike.length != 1 && !names.contains(name)) {
            throw new ArgumentError(
                    base.sql() + " has no field " + name,
                    "its fields are " + names.stream().map(CallSyntax::name).collect(joining(", ")));
        }
        return alike.length == 1 ? alike[0] : names.indexOf(name);
    }

    private static String howToReadText(Expr base, String path) {
        return base.type() == Type.JSON || base.type() == Type.STRING
                ? "to read into JSON, write JSON_VALUE(%s, %s), or declare the column as an array, a map or a struct"
                        .formatted(base.sql(), CallSyntax.quoted(path))
                : "only an array, a map or a struct can be read into";
    }
}
