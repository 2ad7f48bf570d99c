package dev.tenon.core.spec;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.value.Type;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A declared column.
 *
 * @param epochUnit the unit of a timestamp that is given as a number
 * @param format a {@link java.time.format.DateTimeFormatter} pattern for a timestamp or date
 * @param isOptional whether its origin may lack it altogether
 * @param namesUnit whether the pipeline file gives the unit, and has not left it to the default
 */
public record Column(
        String name,
        Type type,
        Reads reads,
        ChronoUnit epochUnit,
        @Nullable String format,
        boolean isOptional,
        boolean namesUnit) {
    public Column(
            String name, Type type, Reads reads, ChronoUnit epochUnit, @Nullable String format, boolean isOptional) {
        this(name, type, reads, epochUnit, format, isOptional, epochUnit != ChronoUnit.MILLIS);
    }

    public Column(String name, Type type, Reads reads, ChronoUnit epochUnit, @Nullable String format) {
        this(name, type, reads, epochUnit, format, false);
    }
    /** Where a column's value comes from. */
    public sealed interface Reads {}

    /** A field of the data; more than one name leads into nested objects. */
    public record Field(List<String> path) implements Reads {}

    /** A CloudEvents attribute, or Kafka's {@code key} or {@code timestamp}. */
    public record Attribute(String name) implements Reads {}

    /** SQL whose slots are the feed's columns, by position. It reads no computed column that comes after it. */
    public record Computed(Expr expr) implements Reads {}

    /** Returns the column that reads a field or an element of this one, with the same settings. */
    public Column part(String field, Type partType) {
        boolean hasTimes = partType.contains(Type.TIMESTAMP) || partType.contains(Type.DATE);
        return new Column(
                name, partType, new Field(List.of(field)), epochUnit, hasTimes ? format : null, isOptional, namesUnit);
    }

    public static Column of(String name, Type type) {
        return new Column(name, type, new Field(List.of(name)), ChronoUnit.MILLIS, null);
    }
}
