package dev.tenon.cdc;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Matches the columns that a feed declares with those of its database table. */
final class ColumnMapping {

    private static final Pattern SEPARATORS = Pattern.compile("[_\\- ]");

    private ColumnMapping() {}

    /** The names of the table's columns that a feed reads, as it spells them. */
    static List<String> of(Feed feed) {
        return names(feed.schema().columns().stream());
    }

    /** Returns the names of the columns that the database table must have. */
    static List<String> required(Feed feed) {
        return names(feed.schema().columns().stream().filter(column -> !column.isOptional()));
    }

    /** Returns the database columns that these declared columns read, directly or through computed columns. */
    static List<String> behind(Feed feed, List<Integer> positions) {
        List<Column> columns = feed.schema().columns();
        Set<Column> found = new LinkedHashSet<>();
        Deque<Column> open =
                new ArrayDeque<>(positions.stream().map(columns::get).toList());
        while (!open.isEmpty()) {
            Column column = open.remove();
            if (found.add(column) && column.reads() instanceof Column.Computed computed) {
                columns.stream()
                        .filter(input -> Pattern.compile("(?iu)(?<!\\w)" + Pattern.quote(input.name()) + "(?![\\w(])")
                                .matcher(computed.expr().sql())
                                .find())
                        .forEach(open::add);
            }
        }
        return names(found.stream());
    }

    static List<Integer> keyAndTime(Table table) {
        return Stream.concat(table.key().stream(), table.time().stream().boxed())
                .distinct()
                .toList();
    }

    /** Returns the database columns that these declared columns map to directly, omitting computed and nested ones. */
    static List<String> plain(Feed feed, List<Integer> positions, List<String> columns) {
        Stream<Column> whole = positions.stream()
                .map(feed.schema().columns()::get)
                .filter(column -> column.reads() instanceof Column.Field field
                        && field.path().size() == 1);
        return matches(names(whole), columns);
    }

    /** Whether one of these unique keys has only columns that are among the declared ones. */
    static boolean areUnique(Feed feed, List<Integer> positions, List<String> columns, List<List<String>> uniqueKeys) {
        return uniqueKeys.stream().anyMatch(plain(feed, positions, columns)::containsAll);
    }

    static boolean isKeyUnique(Feed feed, List<String> columns, List<List<String>> uniqueKeys) {
        return feed instanceof Table table && areUnique(table, table.key(), columns, uniqueKeys);
    }

    /** Returns the column that a name means: the exact one, else one that differs in case, else in separators too. */
    static Optional<String> match(String name, Collection<String> columns) {
        return Stream.<Predicate<String>>of(name::equals, name::equalsIgnoreCase, column -> areAlike(name, column))
                .flatMap(test -> columns.stream().filter(test))
                .findFirst();
    }

    /** Compares more strictly than {@code FieldNames}, so that {@link #pattern} can tell Debezium of every match. */
    static boolean areAlike(String name, String other) {
        return bare(name).equalsIgnoreCase(bare(other));
    }

    private static String bare(String name) {
        return SEPARATORS.matcher(name).replaceAll("");
    }

    /** Returns the columns that these names match, omitting names that match none. */
    static List<String> matches(List<String> names, Collection<String> columns) {
        return names.stream()
                .flatMap(name -> match(name, columns).stream())
                .distinct()
                .toList();
    }

    /** A pattern of Debezium's for the columns that differ from a name only in case and separators. */
    static String pattern(String name) {
        String separators = "[_\\-\\u0020]*";
        return bare(name)
                .codePoints()
                .mapToObj(letter -> ConnectorSettings.exactly(Character.toString(letter)))
                .collect(Collectors.joining(separators, "(?u:" + separators, separators + ")"));
    }

    /** Returns those of the required names that match no column. */
    static List<String> lacking(List<String> required, List<String> columns) {
        return required.stream().filter(name -> match(name, columns).isEmpty()).toList();
    }

    private static List<String> names(Stream<Column> columns) {
        return columns.flatMap(column -> column.reads() instanceof Column.Field field
                        ? Stream.of(field.path().get(0))
                        : Stream.empty())
                .distinct()
                .toList();
    }
}
