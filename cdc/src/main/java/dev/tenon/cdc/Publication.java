package dev.tenon.cdc;

import dev.tenon.cdc.PostgresTable.Member;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The current state of a capture's PostgreSQL publication, and the statements that bring it up to date. PostgreSQL
 * refuses to update a published table that has no replica identity, so no such table is ever added.
 */
final class Publication {
    private static final List<String> OPERATIONS = List.of("insert", "update", "delete", "truncate");
    /** The first version that publishes generated columns, and requires that for those in a replica identity. */
    static final int PUBLISHES_GENERATED = 180_000;

    private static final String STATE = """
            SELECT oid, xmin, pg_has_role(pubowner, 'USAGE') AND NOT puballtables, to_jsonb(p) ->> 'pubgencols',
              pubinsert, pubupdate, pubdelete, pubtruncate FROM pg_publication p WHERE pubname = ?""";
    private static final String LISTED = """
            SELECT prrelid, r.oid, r.xmin, prrelid::regclass FROM pg_publication_rel r
            JOIN pg_publication p ON p.oid = prpubid WHERE pubname = ?""";
    private static final String PUBLISHED = """
            SELECT c.oid, to_jsonb(t) ->> 'rowfilter',
              (SELECT string_agg(name, chr(1)) FROM jsonb_array_elements_text(nullif(to_jsonb(t) -> 'attnames', 'null')) name)
            FROM pg_publication_tables t JOIN pg_namespace n ON nspname = schemaname
            JOIN pg_class c ON relnamespace = n.oid AND relname = tablename WHERE pubname = ? AND c.oid = ANY (?::oid[])""";

    /** A table that the publication names, with the OID of that entry and the transaction that made it. */
    private record Listing(String entry, String since, String quotedName) {}

    /** How a table's changes are sent. The columns are empty where the server does not say. */
    private record Filter(String rowFilter, List<String> columns) {}

    private final SqlConnection sql;
    private final String name;
    private final boolean isOwn;
    private final int serverVersion;
    private final List<PostgresTable> tables;
    private final List<String> state;
    private final Map<String, Listing> listed = new TreeMap<>();
    private final Map<String, Filter> published = new HashMap<>();

    /** Reads a publication. Tenon's own is kept to the capture's tables, while a user's is only ever added to. */
    Publication(SqlConnection sql, String name, boolean isOwn, int serverVersion, List<PostgresTable> tables) {
        this.sql = sql;
        this.name = name;
        this.isOwn = isOwn;
        this.serverVersion = serverVersion;
        this.tables = tables;
        this.state = sql.rows(STATE, name).stream().findFirst().orElse(List.of());
        sql.rows(LISTED, name).forEach(row -> listed.put(row.get(0), new Listing(row.get(1), row.get(2), row.get(3))));
        sql.rows(PUBLISHED, name, PostgresTable.memberOids(tables))
                .forEach(row -> published.put(row.get(0), new Filter(row.get(1), PostgresTable.split(row.get(2)))));
    }

    String name() {
        return name;
    }

    boolean exists() {
        return !state.isEmpty();
    }

    /** Returns the publication's OID, or zero if it does not exist. */
    String oid() {
        return exists() ? state.get(0) : "0";
    }

    /** Returns a value that changes when the publication is altered, or this table is removed and added again. */
    String versionFor(Member member, boolean withSettings) {
        Listing listing = listed.get(member.oid());
        return (withSettings && exists() ? state.get(1) : "") + ":" + (listing == null ? "" : listing.entry());
    }

    /** Returns the transaction that added this table, if the publication names the table itself. */
    Optional<String> listedSince(Member member) {
        return Optional.ofNullable(listed.get(member.oid())).map(Listing::since);
    }

    /** Whether an operation is published. A publication that is yet to be created will publish them all. */
    boolean publishes(String operation) {
        return !exists() || state.get(4 + OPERATIONS.indexOf(operation)).equals("t");
    }

    boolean hasAllTables() {
        return exists() && missing().isEmpty();
    }

    /** Why PostgreSQL would refuse to update a leaf that is published, with the statement that mends it. */
    Optional<String> updateRefusal(PostgresTable table, Member leaf) {
        String named = leaf.name().qualifiedName();
        String quotedLeaf = leaf.name().quotedName();
        if (leaf.isForeign() || !(publishes("update") || publishes("delete"))) {
            return Optional.empty();
        } else if (!leaf.logsWholeRows() && leaf.identity().isEmpty()) {
            String cause = leaf.primaryKey() == PostgresTable.PrimaryKey.DEFERRABLE
                    ? "has a deferrable primary key"
                    : leaf.identityKind().equals("d") ? "has no primary key" : "has no replica identity";
            return Optional.of(
                    "%s %s, so the log cannot name its rows, and PostgreSQL would refuse to update it once it is published:\n  ALTER TABLE %s REPLICA IDENTITY FULL;"
                            .formatted(named, cause, quotedLeaf));
        }
        boolean sendsStored = !exists() || state.get(3).equals("s");
        for (PostgresTable.Attribute column : table.attributes()) {
            boolean isVirtual = column.generation().equals("v");
            boolean isInIdentity = leaf.logsWholeRows() || leaf.identity().contains(column.name());
            if (serverVersion >= PUBLISHES_GENERATED
                    && column.isGenerated()
                    && isInIdentity
                    && (!sendsStored || isVirtual)) {
                String fix = isVirtual
                        ? "ALTER TABLE %s REPLICA IDENTITY USING INDEX name_of_a_unique_index;".formatted(quotedLeaf)
                        : "ALTER PUBLICATION %s SET (publish_generated_columns = stored);".formatted(quoted());
                return Optional.of(
                        "the replica identity of %s has the generated column %s, so PostgreSQL would refuse to update it once it is published:\n  %s"
                                .formatted(named, column.name(), fix));
            }
        }
        return Optional.empty();
    }

    /** Returns the first reason why PostgreSQL would refuse to update one of the tables, once they are published. */
    Optional<String> anyUpdateRefusal() {
        return tables.stream()
                .flatMap(table -> table.leaves().stream().flatMap(leaf -> updateRefusal(table, leaf).stream()))
                .findFirst();
    }

    /** Reports each way in which the publication omits changes that a feed needs. */
    void checkOmissions(Feed feed, PostgresTable table, Consumer<String> report) {
        String orOwn = isOwn ? "" : "\n  or remove the option publication.name, so that Tenon makes one of its own";
        boolean takesInsertsOnly =
                feed instanceof Source && Capture.tableOf(feed).skipsChanges();
        List<String> lacking = OPERATIONS.stream()
                .filter(operation -> !publishes(operation) && (operation.equals("insert") || !takesInsertsOnly))
                .toList();
        if (!lacking.isEmpty()) {
            String left = String.join(", ", lacking).replaceFirst(", (\\w+)$", " and $1");
            report.accept("the publication %s leaves out every %s:\n  ALTER PUBLICATION %s SET (publish = '%s');%s"
                    .formatted(name, left, quoted(), String.join(", ", OPERATIONS), orOwn));
        }
        List<String> needed = table.logged(table.named(ColumnMapping.of(feed)));
        for (Member member : table.members()) {
            Filter filter = published.getOrDefault(member.oid(), new Filter("", List.of()));
            boolean lacksColumns =
                    !filter.columns().isEmpty() && !filter.columns().containsAll(needed);
            if (lacksColumns || !filter.rowFilter().isEmpty()) {
                String limit = lacksColumns ? "column list" : "row filter";
                DatabaseTable of = member.name();
                report.accept(
                        "the publication %1$s has a %2$s for %3$s, which leaves out what %4$s reads:\n  ALTER PUBLICATION %5$s DROP TABLE ONLY %6$s; ALTER PUBLICATION %5$s ADD TABLE ONLY %6$s;%7$s"
                                .formatted(
                                        name,
                                        limit,
                                        of.qualifiedName(),
                                        feed.name(),
                                        quoted(),
                                        of.quotedName(),
                                        orOwn));
            }
        }
    }

    /** The statement that somebody else must run, if the user may not. */
    Optional<String> forbiddenStatement() {
        List<Member> missing = missing();
        return (exists() && missing.isEmpty()) || mayAdd(missing) ? Optional.empty() : Optional.of(adding(missing));
    }

    /** Returns the statements that bring the publication up to date, or none if it is. */
    List<String> statements() {
        List<Member> wanted =
                tables.stream().flatMap(table -> wanted(table).stream()).toList();
        List<Member> unlisted = wanted.stream()
                .filter(member -> !listed.containsKey(member.oid()))
                .toList();
        boolean isKeptExact = isOwn && mayAdd(unlisted);
        List<Member> added = isKeptExact ? unlisted : missing();
        List<String> statements = new ArrayList<>();
        if (isKeptExact) {
            dropping(oid -> wanted.stream().noneMatch(member -> member.oid().equals(oid)))
                    .ifPresent(statements::add);
        }
        if (!exists() || !added.isEmpty()) {
            statements.add(adding(added));
        }
        return statements;
    }

    /** Takes out of Tenon's own publication, in one statement, each table that PostgreSQL now refuses to update. */
    Optional<String> withdrawal() {
        Set<String> refused = new HashSet<>();
        for (PostgresTable table : tables) {
            table.leaves().stream()
                    .filter(leaf -> updateRefusal(table, leaf).isPresent())
                    .forEach(leaf -> table.withAncestors(leaf).forEach(member -> refused.add(member.oid())));
        }
        return isOwn && exists() && mayAdd(List.of()) ? dropping(refused::contains) : Optional.empty();
    }

    /** Returns the tables to list. Without a primary key, partitions inherit no replica identity, so each is listed. */
    private static List<Member> wanted(PostgresTable table) {
        return table.root().isPartitioned() && table.root().primaryKey() == PostgresTable.PrimaryKey.IMMEDIATE
                ? List.of(table.root())
                : table.leaves().stream().filter(leaf -> !leaf.isForeign()).toList();
    }

    private List<Member> missing() {
        return tables.stream().flatMap(table -> missing(table).stream()).toList();
    }

    private List<Member> missing(PostgresTable table) {
        Predicate<Member> isSent =
                member -> table.withAncestors(member).stream().anyMatch(above -> published.containsKey(above.oid()));
        return table.leaves().stream().allMatch(isSent)
                ? List.of()
                : wanted(table).stream()
                        .filter(member -> !isSent.test(member) && !listed.containsKey(member.oid()))
                        .toList();
    }

    /** Whether it names a table, but sends its changes as those of a partitioned table above it. */
    boolean hides(PostgresTable table) {
        return listed.containsKey(table.root().oid())
                && !table.leaves().isEmpty()
                && table.members().stream().noneMatch(member -> published.containsKey(member.oid()));
    }

    private boolean mayAdd(List<Member> members) {
        return members.stream().allMatch(Member::isOwned)
                && (exists()
                        ? state.get(2).equals("t")
                        : sql.isTrue("SELECT has_database_privilege(current_database(), 'CREATE')"));
    }

    private String adding(List<Member> members) {
        String names = members.stream()
                .map(member -> "ONLY " + member.name().quotedName())
                .distinct()
                .collect(Collectors.joining(", "));
        String forTables = names.isEmpty() ? "" : " FOR TABLE " + names;
        String generated = serverVersion >= PUBLISHES_GENERATED ? ", publish_generated_columns = stored" : "";
        return exists()
                ? "ALTER PUBLICATION %s ADD TABLE %s".formatted(quoted(), names)
                : "CREATE PUBLICATION %s%s WITH (publish_via_partition_root%s)"
                        .formatted(quoted(), forTables, generated);
    }

    private Optional<String> dropping(Predicate<String> which) {
        String names = listed.entrySet().stream()
                .filter(entry -> which.test(entry.getKey()))
                .map(entry -> "ONLY " + entry.getValue().quotedName())
                .collect(Collectors.joining(", "));
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of("ALTER PUBLICATION %s DROP TABLE %s".formatted(quoted(), names));
    }

    String quoted() {
        return sql.quote(name);
    }
}
