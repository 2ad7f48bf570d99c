package dev.tenon.sql.query.spark;

import dev.tenon.core.expr.Casts;
import dev.tenon.core.expr.Constant;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
            case ARRAY, MAP, STRUCT -> withoutScales(inside(type, value)).equals(withoutScales(spark.answer()));
        };
    }

    /** Prints a part of a nested value as Spark's tests do, which is JSON without escapes or quoted times. */
    private static String inside(Type type, @Nullable Object value) {
        if (value == null) {
            return "null";
        } else if (!type.isNested()) {
            return type == Type.STRING ? "\"" + value + "\"" : new Answer(type, value, false).text();
        } else if (type.kind() == Type.Kind.MAP) {
            return Values.asMap(value).entrySet().stream()
                    .map(entry -> "\"" + entry.getKey() + "\":" + inside(type.element(), entry.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        boolean isArray = type.kind() == Type.Kind.ARRAY;
        List<@Nullable Object> parts = Values.asList(value);
        return IntStream.range(0, parts.size())
                .mapToObj(i -> (isArray ? "" : "\"" + type.fields().get(i).name() + "\":")
                        + inside(type.partAt(i), parts.get(i)))
                .collect(Collectors.joining(",", isArray ? "[" : "{", isArray ? "]" : "}"));
    }

    private static String withoutScales(String text) {
        return text.replaceAll("(?<=\\d)(?:\\.0+|(\\.\\d*?[1-9])0+)(?=[,\\]}])", "$1");
    }

    String text() {
        return value == null
                ? "NULL"
                : String.valueOf(
                        Casts.cast(new Constant(type, value), Type.STRING).evaluate(new Object[0], new Failures()));
    }
}
