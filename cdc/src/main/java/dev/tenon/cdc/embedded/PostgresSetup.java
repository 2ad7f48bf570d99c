package dev.tenon.cdc.embedded;

import dev.tenon.cdc.Capture;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Table;
import dev.tenon.join.spec.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds what a PostgreSQL lacks for a capture. */
record PostgresSetup(Sql sql, Capture capture, String publication) {
    /** The first whose pgoutput passes logical messages on. */
    private static final int OLDEST_VERSION = 140_000;

    List<String> problems(String slot) {
        if (Integer.parseInt(sql.value("SHOW server_version_num")) < OLDEST_VERSION) {
            return List.of("PostgreSQL " + sql.value("SHOW server_version")
                    + " is too old to carry heartbeats: 14 or later is needed");
        }
        if (sql.isTrue("SELECT pg_is_in_recovery()")) {
            return List.of("it is a standby, to which no heartbeat can be written: give the url of its primary");
        }
        List<String> problems = new ArrayList<>();
        String user = quote(sql.value("SELECT current_user"));
        String level = sql.value("SHOW wal_level");
        if (!level.equals("logical")) {
            problems.add(
                    "wal_level is %s, so the log does not hold the rows; run this, and restart the server:\n  ALTER SYSTEM SET wal_level = logical;"
                            .formatted(level));
        }
        if (!sql.isTrue("""
                SELECT bool_or(rolname = current_user AND (rolsuper OR rolreplication)
                  OR rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')) FROM pg_roles""")) {
            problems.add("the user may not read the log:\n  ALTER ROLE %s REPLICATION;".formatted(user));
        }
        long others = Long.parseLong(sql.value("SELECT count(*) FROM pg_replication_slots WHERE slot_name <> ?", slot));
        if (others >= Long.parseLong(sql.value("SHOW max_replication_slots"))) {
            problems.add(
                    "no replication slot is free; drop one, or run this, and restart the server:\n  ALTER SYSTEM SET max_replication_slots = %d;"
                            .formatted(others + 10));
        }
        capture.feeds().forEach(feed -> problems.addAll(tableProblems(feed, user)));
        boolean allExist = capture.tables().stream()
                .noneMatch(table -> Catalog.oid(sql, table).isEmpty());
        if (allExist && !isPublished() && !mayPublish()) {
            boolean exists = sql.isTrue("SELECT true FROM pg_publication WHERE pubname = ?", publication);
            problems.add(
                    "the user may not publish the tables, which takes owning them and CREATE on the database; as one who may, run:\n  %s;"
                            .formatted(publishing(publication, exists)));
        }
        return problems.stream().distinct().toList();
    }

    boolean isPublished() {
        return capture.tables().stream().allMatch(this::isPublished);
    }

    /** The statement that has a publication hold the tables. It takes none away, since the publication may be shared. */
    String publishing(String name, boolean exists) {
        String tables = capture.tables().stream()
                .filter(table -> !exists || !isIn(name, table))
                .map(From.Database::quotedName)
                .collect(Collectors.joining(", "));
        if (exists) {
            return tables.isEmpty() ? "SELECT" : "ALTER PUBLICATION %s ADD TABLE %s".formatted(quote(name), tables);
        }
        return "CREATE PUBLICATION %s FOR TABLE %s WITH (publish_via_partition_root)".formatted(quote(name), tables);
    }

    private boolean isPublished(From.Database table) {
        return isIn(publication, table);
    }

    private boolean isIn(String name, From.Database table) {
        return sql.isTrue(
                "SELECT true FROM pg_publication_tables WHERE pubname = ? AND schemaname = ? AND tablename = ?",
                name,
                table.schema(),
                table.table());
    }

    private boolean mayPublish() {
        return sql.isTrue("SELECT has_database_privilege(current_database(), 'CREATE')")
                && capture.tables().stream()
                        .allMatch(table -> sql.isTrue(
                                "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = ?::oid",
                                Catalog.oid(sql, table)));
    }

    private List<String> tableProblems(Feed feed, String user) {
        From.Database table = Capture.tableOf(feed);
        TableShape shape = Catalog.shape(sql, table).orElse(null);
        if (shape == null) {
            return List.of(Catalog.missing(table));
        }
        List<String> problems = new ArrayList<>();
        String oid = Catalog.oid(sql, table);
        if (!sql.isTrue("SELECT has_schema_privilege(?, 'USAGE')", table.schema())) {
            problems.add("the user may not use the schema %s:\n  GRANT USAGE ON SCHEMA %s TO %s;"
                    .formatted(table.schema(), quote(table.schema()), user));
        }
        if (!sql.isTrue("SELECT has_table_privilege(?::oid, 'SELECT')", oid)) {
            problems.add("the user may not read %s:\n  GRANT SELECT ON %s TO %s;"
                    .formatted(table.qualifiedName(), table.quotedName(), user));
        }
        identityProblem(feed, shape, oid).ifPresent(problems::add);
        return problems;
    }

    /** PostgreSQL refuses to update a published table that has no identity, and logs only the identity of an old row. */
    private Optional<String> identityProblem(Feed feed, TableShape shape, String oid) {
        From.Database table = Capture.tableOf(feed);
        String kind = sql.value("SELECT relreplident FROM pg_class WHERE oid = ?::oid", oid);
        if (kind.equals("f")) {
            return Optional.empty();
        }
        List<String> identity = kind.equals("d") ? shape.primaryKey() : Catalog.identityIndex(sql, oid);
        List<String> key = keyFields(feed, shape);
        String full = "ALTER TABLE %s REPLICA IDENTITY FULL;".formatted(table.quotedName());
        if (identity.isEmpty() && kind.equals("d")) {
            List<String> suggested =
                    key.isEmpty() ? List.of(shape.columns().get(0).name()) : key;
            return Optional.of(
                    "%s has no primary key, so the log cannot name its rows:\n  ALTER TABLE %s ADD PRIMARY KEY (%s);\n  or: %s"
                            .formatted(
                                    table.qualifiedName(),
                                    table.quotedName(),
                                    suggested.stream().map(this::quote).collect(Collectors.joining(", ")),
                                    full));
        }
        return !identity.isEmpty() && identity.containsAll(key)
                ? Optional.empty()
                : Optional.of("the log does not name the rows of %s by the key of %s:\n  %s"
                        .formatted(table.qualifiedName(), feed.name(), full));
    }

    /** The database's names for the columns that a table's key reads. */
    private static List<String> keyFields(Feed feed, TableShape shape) {
        List<String> names = shape.columns().stream().map(Column::name).toList();
        List<String> fields = new ArrayList<>();
        for (int position : feed instanceof Table table ? table.key() : List.<Integer>of()) {
            if (feed.schema().columns().get(position).reads() instanceof Column.Field field) {
                String name = field.path().get(0);
                fields.add(
                        names.contains(name)
                                ? name
                                : names.stream()
                                        .filter(name::equalsIgnoreCase)
                                        .findFirst()
                                        .orElse(name));
            }
        }
        return fields;
    }

    private String quote(String name) {
        return capture.address().quote(name);
    }
}
