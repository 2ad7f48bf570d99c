package dev.tenon.sql.query.spark;

import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** What Tenon makes of a constant expression. {@code failed} says whether it counted a failure. */
record Answer(Type type, @Nullable Object value, boolean failed) {
    static Answer of(Expr expr) {
        Failures failures = new Failures();
        Object value = expr.evaluate(new Object[0], failures);
        return new Answer(expr.type(), value, failures.count() > 0);
    }

    boolean isCountedNull() {
        return value == null && failed;
    }

    /** Numbers are compared by value, since Tenon has fewer types; but a number never equals a text or a time. */
    boolean agreesWith(Recorded spark) {
        if (spark.isError()) {
            return isCountedNull();
        }
        if (value == null) {
            return spark.answer().equals("NULL");
        }
        return switch (type.kind()) {
            case LONG, DECIMAL ->
                spark.isNumber() && new BigDecimal(text()).compareTo(new BigDecimal(spark.answer())) == 0;
            case DOUBLE -> spark.isNumber() && Double.parseDouble(spark.answer()) == (Double) value;
            // Spark's tests blank out what looks like the id of an expression, and drop spaces at the end.
            case STRING, JSON ->
                spark.type().equals("string")
                        && text().replaceAll("#\\d+", "#x")
                                .stripTrailing()
                                .equals(spark.answer().stripTrailing());
            case BOOLEAN, DATE, TIMESTAMP -> spark.type().startsWith(type.label()) && text().equals(spark.answer());
            case ARRAY, MAP, STRUCT -> throw new IllegalStateException("not a scalar type");
        };
    }

    String text() {
        return value == null
                ? "NULL"
                : String.valueOf(
                        Casts.cast(new Constant(type, value), Type.STRING).evaluate(new Object[0], new Failures()));
    }
}
