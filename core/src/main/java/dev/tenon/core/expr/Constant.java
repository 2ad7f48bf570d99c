package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A literal, or an expression that was worked out when the query was planned. */
public record Constant(Type type, @Nullable Object value) implements Expr {
    /** SQL's {@code NULL}. Like every NULL constant, it takes whatever type its place asks for. */
    public static final Constant NULL = new Constant(Type.STRING, null);

    public static Constant of(long value) {
        return new Constant(Type.LONG, value);
    }

    public static Constant of(String value) {
        return new Constant(Type.STRING, value);
    }

    static boolean isNull(Expr expr) {
        return expr instanceof Constant constant && constant.value == null;
    }

    @Override
    public @Nullable Object evaluate(@Nullable Object[] row, Failures failures) {
        return value;
    }

    @Override
    public String sql() {
        if (value == null) {
            return "NULL";
        }
        String text = (String) Casts.toText(type).apply(value);
        return switch (type.kind()) {
            case STRING -> CallSyntax.quoted(text);
            case LONG, DECIMAL -> text;
            case DOUBLE -> text + "D";
            case BOOLEAN -> text.toUpperCase(Locale.ROOT);
            case TIMESTAMP, DATE -> type + " " + CallSyntax.quoted(text);
            case JSON -> "CAST(" + CallSyntax.quoted(text) + " AS JSON)";
            case ARRAY, MAP, STRUCT -> NestedCasts.sql(type, value);
        };
    }

    @Override
    public String signature() {
        return sql();
    }
}
