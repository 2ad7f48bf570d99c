package dev.tenon.sql;

import dev.tenon.core.value.Type;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A column's type, under Tenon's name or one of SQL's. A length or precision is accepted, and limits nothing. */
record DeclaredType(Type type, ChronoUnit epochUnit, boolean namesUnit) {
    private static final Pattern SIZE = Pattern.compile(" ?\\( ?(\\d+|max) ?(, ?\\d+ ?)?\\)");
    private static final Pattern EPOCH = Pattern.compile("timestamp ?\\( ?([a-z]+) ?\\)");

    static DeclaredType read(Value value) {
        String text = value.text().strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " ");
        Matcher epoch = EPOCH.matcher(text);
        if (epoch.matches()) {
            return new DeclaredType(Type.TIMESTAMP, unit(epoch.group(1), value), true);
        }
        String name = SIZE.matcher(text).replaceFirst("");
        for (Type type : Type.SCALARS) {
            if (type.label().equals(name) || sqlNames(type).contains(name)) {
                return new DeclaredType(type, ChronoUnit.MILLIS, false);
            }
        }
        List<String> labels = Type.SCALARS.stream().map(Type::label).toList();
        throw value.isNot(
                "a type",
                name.matches("(array|map|struct|row|object|list)\\b.*")
                        ? "declare it as json, or read one field of it: {type: string, path: customer.name}"
                        : SpellingSuggestions.suggest(value.scalar().getValue(), labels, "the types are"));
    }

    private static ChronoUnit unit(String name, Value value) {
        return switch (name) {
            case "seconds", "s" -> ChronoUnit.SECONDS;
            case "millis", "milliseconds", "ms" -> ChronoUnit.MILLIS;
            case "micros", "microseconds", "us" -> ChronoUnit.MICROS;
            case "nanos", "nanoseconds", "ns" -> ChronoUnit.NANOS;
            default -> throw value.isNot("a type", "the units of a timestamp are: seconds, millis, micros, nanos");
        };
    }

    private static List<String> sqlNames(Type type) {
        return switch (type.kind()) {
            case STRING -> List.of("varchar", "nvarchar", "char", "character", "character varying", "text", "uuid");
            case LONG ->
                List.of(
                        "bigint",
                        "int",
                        "integer",
                        "smallint",
                        "tinyint",
                        "short",
                        "byte",
                        "int2",
                        "int4",
                        "int8",
                        "int32",
                        "int64");
            case DOUBLE -> List.of("double precision", "float", "real", "float4", "float8", "float64");
            case DECIMAL -> List.of("numeric", "dec", "number");
            case BOOLEAN -> List.of("bool");
            case TIMESTAMP ->
                List.of(
                        "timestamptz",
                        "timestamp_ltz",
                        "timestamp_ntz",
                        "datetime",
                        "timestamp with time zone",
                        "timestamp with local time zone",
                        "timestamp without time zone");
            case DATE -> List.of();
            case JSON -> List.of("jsonb", "variant");
            case ARRAY, MAP, STRUCT -> List.of();
        };
    }
}
