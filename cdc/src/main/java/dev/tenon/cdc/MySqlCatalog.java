package dev.tenon.cdc;

import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Inspects a capture's tables in MySQL or MariaDB, and those whose changes cascade to them. */
final class MySqlCatalog {
    private static final String COLUMNS = """
            SELECT column_name, column_type, generation_expression, character_set_name, table_schema, table_name
            FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position""";
    private static final String UNIQUE_KEYS = """
            SELECT index_name, column_name FROM information_schema.statistics
            WHERE table_schema = ? AND table_name = ? AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', seq_in_index""";
    /** Storage engines whose rows can vanish without a trace in the log, or are kept elsewhere. */
    private static final Pattern UNLOGGED_ENGINE =
            Pattern.compile("(?m)^\\) ENGINE=(MEMORY|BLACKHOLE|FEDERATED|MRG_MyISAM|MRG_MYISAM|CONNECT|SPIDER)\\b");

    /** Types whose values may be wrong in a state that predates signatures, so that its table takes a new snapshot. */
    private static final Pattern ONCE_MISREAD =
            Pattern.compile("(?s)(float|double\\(|uuid|year|json).*|(enum|set)\\(.*(\\\\|[^'],|,[^']).*");

    private final SqlConnection sql;
    private final RequiredColumns needs;
    private final MySqlSetup setup;
    private final Map<DatabaseTable, Optional<Cascade.Definition>> definitions = new LinkedHashMap<>();
    private final Map<String, List<String>> columnsBehind = new ConcurrentHashMap<>();
    private volatile List<Cascade> cascades = List.of();

    MySqlCatalog(MySqlSetup setup, RequiredColumns needs) {
        this.sql = setup.sql();
        this.needs = needs;
        this.setup = setup;
    }

    /** Returns the cascades found by the latest inspection. The thread that reads the log also calls this. */
    List<Cascade> cascades() {
        return cascades;
    }

    /** Returns a feed's columns and those they are generated from. The thread that reads the log also calls this. */
    List<String> columnsBehind(Feed feed) {
        return Stream.concat(
                        ColumnMapping.of(feed).stream(), columnsBehind.getOrDefault(feed.name(), List.of()).stream())
                .toList();
    }

    /** The definitions of the tables that the latest inspection has looked at. */
    String version() {
        return definitions.keySet().stream().map(this::ddl).toList().toString();
    }

    /** Returns a table's CREATE TABLE statement, or empty if the table is missing or cannot be seen. */
    Optional<String> ddl(DatabaseTable table) {
        return sql.tryToRun("SHOW CREATE TABLE " + table.quotedName())
                .map(rows -> rows.get(0).get(1))
                .filter(ddl -> ddl.startsWith("CREATE TABLE"))
                .map(ddl -> ddl.replaceFirst("(?m)(^\\) ENGINE=\\w+) AUTO_INCREMENT=\\d+", "$1"));
    }

    void inspect(Inspection inspection) {
        definitions.clear();
        List<Cascade> all = new ArrayList<>();
        for (Feed feed : inspection.capture().feeds()) {
            DatabaseTable table = Capture.tableOf(feed);
            Consumer<String> report = text -> inspection.report(Kind.ROWS, feed, text);
            Cascade.Definition definition = definition(table).orElse(null);
            if (sql.isDenied("SELECT * FROM " + table.quotedName())) {
                report.accept("the user may not read %s:\n  %s".formatted(table.qualifiedName(), grant(table)));
            } else if (definition == null) {
                report.accept(DatabaseCatalog.missing(table));
            } else {
                needs.check(feed, definition.columns(), inspection);
                unfollowable(feed, definition.ddl()).ifPresent(report);
                MySqlDdl.unreadableLine(definition.ddl(), setup.isMariaDb())
                        .ifPresent(line -> report.accept(
                                "Debezium cannot read the definition of %s, at: %s\n  change that with ALTER TABLE, or read another table"
                                        .formatted(table.qualifiedName(), line)));
                List<String> read =
                        definition.withBases(ColumnMapping.matches(ColumnMapping.of(feed), definition.columns()));
                columnsBehind.put(feed.name(), read);
                List<Cascade> into = feed instanceof Source && table.skipsChanges()
                        ? List.of()
                        : Cascade.into(table, read, this::definition);
                into.stream()
                        .map(Cascade::parent)
                        .filter(parent -> sql.isDenied("SELECT * FROM " + parent.quotedName()))
                        .forEach(parent -> report.accept("the user may not see %s, whose changes cascade to %s:\n  %s"
                                .formatted(parent.qualifiedName(), table.qualifiedName(), grant(parent))));
                all.addAll(into);
                inspection.tables().put(feed.name(), found(feed, definition, read, into));
            }
        }
        cascades = List.copyOf(all);
    }

    private static Optional<String> unfollowable(Feed feed, String ddl) {
        DatabaseTable table = Capture.tableOf(feed);
        Matcher engine = UNLOGGED_ENGINE.matcher(ddl);
        if (engine.find() && feed instanceof Table) {
            return Optional.of(
                    "%s has the engine %s, so its rows can differ from what the log says:\n  ALTER TABLE %s ENGINE = InnoDB;"
                            .formatted(table.qualifiedName(), engine.group(1), table.quotedName()));
        }
        return SqlTokens.of(ddl).contains("WITH", "SYSTEM", "VERSIONING")
                ? Optional.of(
                        "%s is system-versioned, so its log has past rows among the present ones; read another table, or:\n  ALTER TABLE %s DROP SYSTEM VERSIONING;"
                                .formatted(table.qualifiedName(), table.quotedName()))
                : Optional.empty();
    }

    private Inspection.Found found(Feed feed, Cascade.Definition definition, List<String> read, List<Cascade> into) {
        DatabaseTable table = Capture.tableOf(feed);
        Map<String, List<String>> indexes = sql.rows(UNIQUE_KEYS, table.schema(), table.table()).stream()
                .collect(Collectors.groupingBy(
                        row -> row.get(0),
                        LinkedHashMap::new,
                        Collectors.mapping(row -> row.get(1), Collectors.toList())));
        List<List<String>> uniqueKeys = List.copyOf(indexes.values());
        List<List<String>> types = columns(table).stream()
                .filter(column -> read.contains(column.get(0)))
                .toList();
        List<String> columns = types.stream().map(List::toString).sorted().toList();
        boolean isExact = types.stream()
                .noneMatch(column -> ONCE_MISREAD.matcher(column.get(1)).matches());
        TableSignature signature = new TableSignature(
                "",
                "",
                Map.of(),
                Map.of(),
                true,
                TableSignature.digest(columns.toString()),
                "",
                List.of(),
                into.stream().map(Cascade::summary).sorted().collect(Collectors.joining(",")),
                ColumnMapping.isKeyUnique(feed, definition.columns(), uniqueKeys));
        return new Inspection.Found(
                signature, definition.columns(), uniqueKeys, indexes.containsKey("PRIMARY"), into.isEmpty() && isExact);
    }

    private Optional<Cascade.Definition> definition(DatabaseTable table) {
        return definitions.computeIfAbsent(table.sibling(table.schema(), table.table()), unused -> {
            List<String> names =
                    columns(table).stream().map(column -> column.get(0)).toList();
            return ddl(table).filter(ddl -> !names.isEmpty()).map(ddl -> new Cascade.Definition(ddl, names));
        });
    }

    /** Returns a table's columns. The names are compared again here, since the catalog may ignore their case. */
    private List<List<String>> columns(DatabaseTable table) {
        return sql.rows(COLUMNS, table.schema(), table.table()).stream()
                .filter(row -> table.isNamed(row.get(4), row.get(5)))
                .toList();
    }

    private String grant(DatabaseTable table) {
        return "GRANT SELECT ON %s TO %s;".formatted(table.quotedName(), setup.user());
    }
}
