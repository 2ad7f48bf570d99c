package dev.tenon.cdc;

import dev.tenon.engine.decode.BadRow;
import dev.tenon.join.spec.Table;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the rows of other database tables out of a table: Debezium gives all its CloudEvents one type. Thread-safe. */
final class TableFilter {
    private final Table table;
    private final @Nullable Pattern wanted;
    private final AtomicReference<@Nullable String> first = new AtomicReference<>();

    TableFilter(Table table) {
        this.table = table;
        this.wanted = table.sourceTable() == null ? null : pattern(table.sourceTable());
    }

    private static Pattern pattern(String name) {
        String regex = Stream.of(name.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*"));
        return Pattern.compile("(?:.*\\.)?" + regex, Pattern.CASE_INSENSITIVE);
    }

    /** @throws BadRow if the event is of a second database table, and the pipeline does not say which it wants */
    boolean takes(SourceBlock source) throws BadRow {
        String name = source.fields().apply("table");
        if (name == null || name.isEmpty()) {
            return true;
        }
        if (wanted != null) {
            return wanted.matcher(Stream.of("db", "schema", "table")
                            .map(source.fields())
                            .filter(Objects::nonNull)
                            .collect(Collectors.joining(".")))
                    .matches();
        }
        String earlier = first.compareAndExchange(null, name);
        if (earlier != null && !earlier.equals(name)) {
            throw new BadRow(
                    "the change is of the database table %s, but earlier ones were of %s; say which %s takes with source-table: NAME, or take all with source-table: '*'"
                            .formatted(name, earlier, table.name()));
        }
        return true;
    }
}
