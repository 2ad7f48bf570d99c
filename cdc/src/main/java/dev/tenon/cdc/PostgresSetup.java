package dev.tenon.cdc;

import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Finds what a PostgreSQL server lacks for a capture. */
record PostgresSetup(SqlConnection sql, Inspection inspection, String user) {
    /** The first version whose pgoutput passes logical messages on. */
    private static final int OLDEST_VERSION = 140_000;

    /** Whether a policy lets the user see every row, and no other narrows that. */
    private static final String SEES_ALL_ROWS = """
            SELECT NOT row_security_active(?::oid) OR (
              SELECT bool_or(polpermissive AND qual = 'true') AND bool_and(polpermissive OR qual = 'true')
              FROM pg_policy, coalesce(pg_get_expr(polqual, polrelid), '') qual
              WHERE polrelid = ?::oid AND polcmd IN ('r', '*')
              AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END))""";

    PostgresSetup(SqlConnection sql, Inspection inspection) {
        this(sql, inspection, sql.quote(sql.value("SELECT current_user")));
    }

    /** Returns a problem that makes further checks pointless: the server is too old, or is a standby. */
    Optional<String> unfitServer(int version) {
        if (version < OLDEST_VERSION) {
            return Optional.of("PostgreSQL " + sql.value("SHOW server_version")
                    + " is too old to carry heartbeats: 14 or later is needed");
        }
        return sql.isTrue("SELECT pg_is_in_recovery()")
                ? Optional.of("it is a standby, to which no heartbeat can be written: give the url of its primary")
                : Optional.empty();
    }

    void checkServer() {
        String level = sql.value("SHOW wal_level");
        if (!level.equals("logical")) {
            inspection.report(
                    Kind.SETUP,
                    "wal_level is %s, so the log does not hold the rows; run this, and restart the server:\n  ALTER SYSTEM SET wal_level = logical;"
                            .formatted(level));
        }
        if (!sql.isTrue("""
                SELECT bool_or(rolname = current_user AND (rolsuper OR rolreplication)
                  OR rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')) FROM pg_roles""")) {
            inspection.report(
                    Kind.SETUP, "the user may not read the log:\n  ALTER ROLE %s REPLICATION;".formatted(user));
        }
    }

    void checkTable(Feed feed, PostgresTable table, Publication publication) {
        checkReadable(feed, table, text -> inspection.report(Kind.SNAPSHOT, feed, text));
        Consumer<String> report = text -> inspection.report(Kind.ROWS, feed, text);
        publication.checkOmissions(feed, table, report);
        table.leaves()
                .forEach(leaf -> leafProblem(feed, table, leaf, publication).ifPresent(report));
        if (publication.hides(table)) {
            report.accept(
                    "the publication %s sends the changes of %s as those of the table that it is a partition of:\n  ALTER PUBLICATION %s SET (publish_via_partition_root = false);"
                            .formatted(publication.name(), table.name().qualifiedName(), publication.quoted()));
        }
    }

    private void checkReadable(Feed feed, PostgresTable table, Consumer<String> report) {
        DatabaseTable name = table.name();
        if (!sql.isTrue("SELECT has_schema_privilege(?, 'USAGE')", name.schema())) {
            report.accept("the user may not use the schema %s:\n  GRANT USAGE ON SCHEMA %s TO %s;"
                    .formatted(name.schema(), sql.quote(name.schema()), user));
        }
        // A source's rows are known by their primary key, or else by all their values.
        List<PostgresTable.Attribute> read =
                feed instanceof Table ? table.named(ColumnMapping.of(feed)) : table.attributes();
        List<String> hidden = read.stream()
                .filter(column -> !column.isReadable())
                .map(PostgresTable.Attribute::name)
                .toList();
        if (!hidden.isEmpty()) {
            report.accept("the user may not read %s of %s:\n  GRANT SELECT ON %s TO %s;"
                    .formatted(String.join(", ", hidden), name.qualifiedName(), name.quotedName(), user));
        }
        if (!seesAllRows(table)) {
            report.accept(
                    "row-level security hides rows of %s from the user:\n  ALTER ROLE %s BYPASSRLS;\n  or: CREATE POLICY tenon ON %s FOR SELECT TO %s USING (true);"
                            .formatted(name.qualifiedName(), user, name.quotedName(), user));
        }
    }

    boolean seesAllRows(PostgresTable table) {
        return sql.isTrue(SEES_ALL_ROWS, table.root().oid(), table.root().oid());
    }

    private static Optional<String> leafProblem(
            Feed feed, PostgresTable table, PostgresTable.Member leaf, Publication publication) {
        DatabaseTable name = leaf.name();
        if (leaf.isForeign()) {
            return Optional.of(
                    "%s is a foreign table, whose changes are not in the log; detach it, or read the other parts of %s one by one"
                            .formatted(name.qualifiedName(), table.name().qualifiedName()));
        } else if (!leaf.isLogged()) {
            return Optional.of("%s is unlogged, so its changes are not in the log:\n  ALTER TABLE %s SET LOGGED;"
                    .formatted(name.qualifiedName(), name.quotedName()));
        }
        List<String> key = feed instanceof Table keyed
                ? table.logged(table.named(ColumnMapping.behind(keyed, keyed.key())))
                : List.of();
        // The log has only the replica identity of an old row, so that must include the feed's key.
        boolean namesKey = leaf.logsWholeRows() || leaf.identity().containsAll(key);
        String problem =
                "the log does not name the rows of %s by the key of %s:\n  ALTER TABLE %s REPLICA IDENTITY FULL;"
                        .formatted(name.qualifiedName(), feed.name(), name.quotedName());
        return publication.updateRefusal(table, leaf).or(() -> namesKey ? Optional.empty() : Optional.of(problem));
    }
}
