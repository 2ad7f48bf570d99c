package dev.tenon.sql;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.spec.Column;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.QueryError;
import dev.tenon.sql.query.QueryPlanner;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads a feed's columns, in their short and long forms. */
final class ColumnParser {
    private ColumnParser() {}

    /** Returns the built-in columns in {@code given} that are not redeclared, followed by the declared columns. */
    static List<Column> columns(Value value, List<Column> given) {
        List<Column> columns = new ArrayList<>(given);
        columns.removeIf(
                column -> value.mapping().entries().keySet().stream().anyMatch(column.name()::equalsIgnoreCase));
        TreeMap<Integer, Value> formulas = new TreeMap<>();
        value.mapping().entries().forEach((name, declared) -> {
            if (declared.isMapping()) {
                Mapping settings = declared.mapping().allow("type", "path", "attribute", "format", "expr", "optional");
                settings.optional("expr").ifPresent(formula -> formulas.put(columns.size(), formula));
                columns.add(longForm(name, settings));
            } else if (declared.isAbsent()) {
                throw declared.errorAtKey(
                        ErrorCode.MISSING_KEY,
                        "the column \"%s\" has no type".formatted(name),
                        "write a colon, a space and a type after its name, as in id: string");
            } else {
                DeclaredType type = DeclaredType.read(declared);
                columns.add(new Column(
                        name,
                        type.type(),
                        new Column.Field(List.of(name)),
                        type.epochUnit(),
                        null,
                        false,
                        type.namesUnit()));
            }
        });
        if (columns.isEmpty()) {
            throw value.error(value.name() + " is empty", "declare at least one, as in {id: string}");
        }
        formulas.forEach((position, formula) -> columns.set(
                position,
                computed(columns, position, formula, formulas.tailMap(position).keySet())));
        return List.copyOf(columns);
    }

    private static Column longForm(String name, Mapping settings) {
        DeclaredType type = DeclaredType.read(settings.required("type", "string"));
        refuseBoth(settings, "path", "attribute");
        for (String other : List.of("path", "attribute", "format")) {
            refuseBoth(settings, other, "expr");
        }
        Column.Reads reads = settings.optional("attribute")
                .map(ColumnParser::attribute)
                .orElseGet(() -> new Column.Field(
                        settings.optional("path").map(ColumnParser::path).orElse(List.of(name))));
        return new Column(
                name,
                type.type(),
                reads,
                type.epochUnit(),
                settings.optional("format")
                        .map(format -> format(format, type.type()))
                        .orElse(null),
                settings.optional("optional").map(Value::flag).orElse(false),
                type.namesUnit());
    }

    private static void refuseBoth(Mapping settings, String one, String other) {
        if (settings.optional(one).isPresent()) {
            settings.optional(other).ifPresent(value -> {
                throw value.errorAtKey(
                        ErrorCode.BAD_VALUE,
                        "a column cannot have both %s and %s".formatted(one, other),
                        "remove one, or declare two columns");
            });
        }
    }

    private static Column.Reads attribute(Value value) {
        String name = value.text().toLowerCase(Locale.ROOT);
        if (!name.matches("[a-z0-9]+")) {
            throw value.isNot(
                    "an attribute's name", "use letters and digits alone, with no ce- before them: time, subject, id");
        }
        return new Column.Attribute(name);
    }

    /** Reads a field path. In the list form each name is taken literally, so it may contain a dot. */
    private static List<String> path(Value value) {
        if (value.isList() && !value.list().isEmpty()) {
            return value.list().stream().map(Value::textOrEmpty).toList();
        }
        List<String> names = List.of(value.text().replaceFirst("^\\$\\.", "").split("\\.", -1));
        if (names.stream().anyMatch(name -> name.isEmpty() || name.matches(".*\\[(\\d+|\\*)]"))) {
            throw value.isNot(
                    "a path through nested objects",
                    "join field names with dots: customer.address.city",
                    "or list names that hold dots or brackets themselves: [customer, \"e.mail\"]");
        }
        return names;
    }

    private static String format(Value value, Type type) {
        if (!type.contains(Type.TIMESTAMP) && !type.contains(Type.DATE)) {
            throw value.errorAtKey(
                    ErrorCode.BAD_VALUE, "only a timestamp or a date has a format", "remove it, or change the type");
        }
        String pattern = value.text();
        try {
            new DateTimeFormatterBuilder().appendPattern(pattern);
        } catch (IllegalArgumentException e) {
            throw value.isNot(
                    "a date pattern",
                    "write one such as \"dd/MM/yyyy HH:mm:ss\", with other letters in single quotes: \"yyyy-MM-dd'T'HH:mm\"");
        }
        String letters = pattern.replaceAll("'[^']*'", "");
        if (letters.contains("%")
                || (letters.contains("Y") && !letters.contains("w"))
                || (letters.contains("D") && letters.contains("M"))
                || (letters.contains("h") && !letters.matches(".*[aB].*"))) {
            throw value.isNot(
                    "a pattern that names one moment",
                    "write yyyy for the year, MM the month, dd the day, HH the hour (or hh with a for AM/PM), mm the minute");
        }
        return pattern;
    }

    private static Column computed(List<Column> columns, int position, Value formula, Set<Integer> notYetComputed) {
        Column column = columns.get(position);
        Expr expr = EmbeddedSql.plan(
                formula, Map.of(), sql -> QueryPlanner.cast(QueryPlanner.expression(sql, columns), column.type()));
        // Plan again with this and later computed columns renamed, so that only a formula that reads them fails.
        List<Column> known = new ArrayList<>(columns);
        notYetComputed.forEach(later -> known.set(later, Column.of("\0" + later, Type.STRING)));
        try {
            QueryPlanner.expression(formula.text(), known);
        } catch (QueryError e) {
            throw formula.error(
                    "the expr of %s reads itself, or a computed column that comes after it".formatted(column.name()),
                    "declare the columns that it reads first; to read the field of its own name, add a column with that path");
        }
        return new Column(column.name(), column.type(), new Column.Computed(expr), column.epochUnit(), null);
    }
}
