package dev.tenon.sql;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.WrittenType;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** A column's type, under Tenon's name or one of SQL's. A length or precision is accepted, and limits nothing. */
record DeclaredType(Type type, ChronoUnit epochUnit, boolean namesUnit) {
    static DeclaredType read(Value value) {
        WrittenType written = parse(value);
        List<Optional<ChronoUnit>> units = written.scalars().stream()
                .filter(scalar -> scalar.type() == Type.TIMESTAMP)
                .map(scalar -> Optional.of(scalar.argument())
                        .filter(argument -> argument.matches("[a-z]+"))
                        .map(name -> unit(name, value)))
                .distinct()
                .toList();
        if (units.size() > 1) {
            throw value.error(
                    "the timestamps in %s have different units".formatted(value.name()),
                    "give each the same unit, which applies only to times that are written as numbers",
                    "or declare one as long, and convert it in the query with TIMESTAMP_SECONDS or TIMESTAMP_MILLIS");
        }
        Optional<ChronoUnit> unit = units.isEmpty() ? Optional.empty() : units.get(0);
        return new DeclaredType(written.type(), unit.orElse(ChronoUnit.MILLIS), unit.isPresent());
    }

    /** Refuses a type that YAML has cut at a comma, before its remainder is mistaken for another key. */
    static void checkWhole(Value value) {
        if (!value.isMapping()
                && !value.isList()
                && value.scalar().isPlain()
                && value.scalar().getValue().matches("(?i)(array|map|struct|row)\\s*<.*[^>]")) {
            throw value.isNot(
                    "a whole type",
                    "close each < with a >, and put quotes around the type, since a comma ends a value between braces: \"map<string, long>\"");
        }
    }

    private static WrittenType parse(Value value) {
        String text = value.text();
        try {
            return WrittenType.parse(text);
        } catch (WrittenType.Invalid e) {
            List<String> labels = Type.SCALARS.stream().map(Type::label).toList();
            String name = e.unknownName();
            // The parser's words quote the text, which must not be shown if it came from the environment.
            if (!text.equals(value.scalar().getValue()) || (name != null && !text.contains("<"))) {
                throw value.isNot(
                        "a type", SpellingSuggestions.suggest(value.scalar().getValue(), labels, "the types are"));
            }
            throw value.isNot(
                    "a type: " + e.reason(),
                    name == null ? e.fix() : SpellingSuggestions.suggest(name, labels, "the types are"));
        }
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
}
