package dev.tenon.core.expr;

import dev.tenon.core.value.Type;
import org.jspecify.annotations.Nullable;

/** Spark's short forms of CAST, such as {@code BIGINT(x)}. */
final class Conversions {
    private Conversions() {}

    static @Nullable Expr call(Arguments given) {
        return switch (given.name()) {
            case "STRING", "BOOLEAN", "DOUBLE", "DECIMAL" -> Casts.cast(given.get(0), Type.valueOf(given.name()));
            case "BIGINT" -> Casts.cast(given.get(0), Type.LONG);
            default -> null;
        };
    }
}
