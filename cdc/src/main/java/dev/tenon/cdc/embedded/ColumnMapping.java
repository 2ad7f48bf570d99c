package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import dev.tenon.engine.decode.FieldNames;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Matches the columns that a feed declares with those of its database table. */
final class ColumnMapping {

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

    /** Returns the columns that these names match, omitting names that match none. */
    static List<String> matches(List<String> names, Collection<String> columns) {
        return names.stream()
                .flatMap(name -> FieldNames.meant(name, columns).stream())
                .distinct()
                .toList();
    }

    /** A pattern of Debezium's for the columns that differ from a name only in case and separators. */
    static String pattern(String name) {
        String separators = FieldNames.SEPARATOR + "*";
        return name.replaceAll(FieldNames.SEPARATOR, "")
                .codePoints()
                .mapToObj(letter -> Patterns.exactly(Character.toString(letter)))
                .collect(Collectors.joining(separators, "(?u:" + separators, separators + ")"));
    }

    /** A problem for each column that the feed needs and the table lacks. */
    static List<CaptureProblem> lacking(Feed feed, List<String> required, List<String> columns) {
        return required.stream()
                .filter(name -> FieldNames.meant(name, columns).isEmpty())
                .map(name -> new CaptureProblem(
                        CaptureProblem.Kind.ROWS,
                        List.of(feed),
                        "%s has no column %s, which %s declares; it has %s\n  correct the name, read another column with {type: T, path: NAME}, or accept NULL with {type: T, optional: true}"
                                .formatted(
                                        Capture.tableOf(feed).qualifiedName(),
                                        name,
                                        feed.name(),
                                        String.join(", ", columns))))
                .toList();
    }

    private static List<String> names(Stream<Column> columns) {
        return columns.flatMap(column -> column.reads() instanceof Column.Field field
                        ? Stream.of(field.path().get(0))
                        : Stream.empty())
                .distinct()
                .toList();
    }
}
