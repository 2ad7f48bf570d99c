package dev.tenon.cdc.embedded;

import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.cdc.DatabaseTable;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Inspects a capture's tables and publication in PostgreSQL, and keeps what it found last. */
final class PostgresCatalog {
    /** A digest of the relevant catalog rows. DDL gives a row a new xmin, and so changes the digest. */
    private static final String VERSION = """
            SELECT md5(string_agg(row, ',' ORDER BY row)) FROM (SELECT ?::oid[] AS tables, ?::oid[] AS described,
              ?::oid[] AS types, ARRAY(SELECT oid FROM pg_publication WHERE pubname IN (?, ?)) AS publications) watched,
            LATERAL (
              SELECT concat('c', c.oid, ' ', c.xmin, ' ', nspname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE c.oid = ANY (tables)
              UNION ALL SELECT concat('m', inhrelid, ' ', xmin) FROM pg_inherits WHERE inhparent = ANY (tables)
              UNION ALL SELECT concat('i', indexrelid, ' ', xmin, indisvalid) FROM pg_index WHERE indrelid = ANY (tables) AND indisunique
              UNION ALL SELECT concat('a', attrelid, ' ', attnum, ' ', xmin) FROM pg_attribute WHERE attrelid = ANY (described) AND attnum > 0
              UNION ALL SELECT concat('e', oid, ' ', xmin) FROM pg_enum WHERE enumtypid = ANY (types)
              UNION ALL SELECT concat('p', oid, ' ', xmin) FROM pg_publication WHERE oid = ANY (publications)
              UNION ALL SELECT concat('r', oid) FROM pg_publication_rel WHERE prpubid = ANY (publications) AND prrelid = ANY (tables)
              %s) catalog(row)""";
    /** The part of {@link #VERSION} that needs PostgreSQL 15 or later. */
    private static final String SCHEMAS_PUBLISHED =
            "UNION ALL SELECT concat('s', oid) FROM pg_publication_namespace WHERE pnpubid = ANY (publications)";
    /** Some types and all that they are made of, each with the table that describes it if it is a composite. */
    private static final String TYPES = """
            WITH RECURSIVE used(oid) AS (
              SELECT unnest(?::oid[])
              UNION SELECT part FROM used JOIN pg_type USING (oid), LATERAL (SELECT typbasetype UNION ALL SELECT typelem
                UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0) parts(part) WHERE part <> 0)
            SELECT oid, typrelid, (SELECT string_agg(attnum::text, ' ' ORDER BY attnum) FROM pg_attribute
              WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped) FROM used JOIN pg_type USING (oid) ORDER BY oid""";

    private final SqlConnection sql;
    private final Capture capture;
    private final RequiredColumns needs;
    private final ReplicationSlot slot;
    private final int serverVersion;
    private final String lastingPublication;
    private final Map<String, PostgresTable> tables = new LinkedHashMap<>();
    private final Set<String> types = new TreeSet<>();
    private final Set<String> described = new TreeSet<>();
    private @Nullable Publication publication;

    PostgresCatalog(SqlConnection sql, Capture capture, RequiredColumns needs, ReplicationSlot slot) {
        this.sql = sql;
        this.capture = capture;
        this.needs = needs;
        this.slot = slot;
        this.serverVersion = Integer.parseInt(sql.value("SHOW server_version_num"));
        this.lastingPublication = capture.options().getOrDefault("publication.name", slot.ownName());
    }

    String version() {
        List<String> members = tables.values().stream()
                .flatMap(table -> table.members().stream().map(PostgresTable.Member::oid))
                .toList();
        return sql.value(
                VERSION.formatted(serverVersion >= 150_000 ? SCHEMAS_PUBLISHED : ""),
                PostgresTable.array(members),
                PostgresTable.array(described),
                PostgresTable.array(types),
                lastingPublication,
                slot.name());
    }

    Inspection inspect() {
        PostgresSetup setup = PostgresSetup.of(sql, capture);
        Optional<CaptureProblem> unfit = setup.unfitServer(serverVersion);
        if (unfit.isPresent()) {
            return new Inspection(List.of(unfit.get()), Map.of());
        }
        List<CaptureProblem> problems = new ArrayList<>(setup.serverProblems(slot));
        Publication current = readTables();
        Map<String, Inspection.Found> found = new HashMap<>();
        for (Feed feed : capture.feeds()) {
            PostgresTable table = tables.get(Capture.tableOf(feed).quotedName());
            if (table == null) {
                problems.add(new CaptureProblem(
                        CaptureProblem.Kind.ROWS, List.of(feed), DatabaseCatalog.missing(Capture.tableOf(feed))));
            } else {
                problems.addAll(ColumnMapping.lacking(feed, needs.required(feed), table.columns()));
                problems.addAll(setup.tableProblems(feed, table, current));
                found.put(feed.name(), found(feed, table, current, setup.seesAllRows(table)));
            }
        }
        // Publishing a table that lacks a replica identity would make its updates fail, so that must be fixed first.
        if (found.size() == capture.feeds().size() && current.isHarmless()) {
            current.forbiddenStatement()
                    .ifPresent(statement -> problems.add(setup.ofAll(
                            CaptureProblem.Kind.ROWS,
                            "the user may not publish the tables, which takes owning them and the publication, or CREATE on the database; as one who may, run:\n  %s;"
                                    .formatted(statement))));
        }
        return new Inspection(problems, found);
    }

    /** Reads the tables and chooses the publication. A trial shares the pipeline's if that has all its tables. */
    private Publication readTables() {
        tables.clear();
        types.clear();
        described.clear();
        for (DatabaseTable name : capture.tables()) {
            PostgresTable.read(sql, name).ifPresent(table -> {
                tables.put(name.quotedName(), table);
                described.add(table.root().oid());
            });
        }
        List<PostgresTable> read = List.copyOf(tables.values());
        boolean isOwn = !slot.isTrial() && lastingPublication.equals(slot.ownName());
        Publication chosen = new Publication(sql, lastingPublication, isOwn, serverVersion, read);
        if (slot.isTrial()) {
            Publication ofTrial = new Publication(sql, slot.name(), true, serverVersion, read);
            chosen = ofTrial.exists() || !chosen.hasAllTables() ? ofTrial : chosen;
        }
        publication = chosen;
        return chosen;
    }

    private Inspection.Found found(Feed feed, PostgresTable table, Publication current, boolean seesAllRows) {
        List<PostgresTable.Attribute> read = table.named(ColumnMapping.of(feed));
        List<List<String>> used = sql.rows(
                TYPES,
                PostgresTable.array(
                        read.stream().map(PostgresTable.Attribute::type).toList()));
        List<String> typeOids = used.stream().map(type -> type.get(0)).toList();
        types.addAll(typeOids);
        used.forEach(type -> described.add(type.get(1)));
        List<String> labels = sql.column(
                // The xmin reveals a label that was renamed and renamed back, whose other name is in the log.
                "SELECT concat(oid, ' ', xmin, ' ', enumlabel) FROM pg_enum WHERE enumtypid = ANY (?::oid[]) ORDER BY oid",
                PostgresTable.array(typeOids));
        Map<String, String> members = new TreeMap<>();
        Map<String, String> files = new TreeMap<>();
        for (PostgresTable.Member member : table.members()) {
            files.put(member.oid(), member.file());
            if (!member.equals(table.root())) {
                members.put(member.oid(), member.since() + current.versionFor(member, false));
            }
        }
        TableSignature signature = new TableSignature(
                table.root().oid(),
                current.versionFor(table.root(), true),
                members,
                files,
                // Only a table that a publication names cannot be made unlogged, and then logged again.
                members.isEmpty() && current.listedSince(table.root()).isPresent(),
                digest(definitions(feed, table) + " " + used),
                read.stream().map(PostgresTable.Attribute::version).collect(Collectors.joining(" ")),
                labels.stream().map(label -> (int) Digests.of(label)).toList(),
                "",
                ColumnMapping.isKeyUnique(feed, table.columns(), table.uniqueKeys()));
        return new Inspection.Found(
                signature,
                table.columns(),
                table.uniqueKeys(),
                table.root().primaryKey() != PostgresTable.PrimaryKey.NONE && !table.hasChildren(),
                seesAllRows && !table.hasChildren() && read.stream().noneMatch(PostgresTable.Attribute::isGenerated));
    }

    /** Describes the columns by number, so that a rename in both the database and the file is not a change. */
    private static List<String> definitions(Feed feed, PostgresTable table) {
        return feed.schema().columns().stream()
                .flatMap(declared -> declared.reads() instanceof Column.Field field
                        ? table.named(field.path().subList(0, 1)).stream()
                                .map(column -> String.join(
                                        " ",
                                        declared.name(),
                                        String.valueOf(column.number()),
                                        column.type(),
                                        column.expression().replaceAll(":location -?\\d+", "")))
                        : Stream.empty())
                .sorted()
                .toList();
    }

    private static String digest(String text) {
        return Long.toHexString(Digests.of(text));
    }

    /** Returns the publication as of the latest inspection, which the methods below also rely on. */
    Publication publication() {
        return requireNonNull(publication);
    }

    boolean hasInspected() {
        return publication != null;
    }

    PostgresTable table(DatabaseTable name) {
        return requireNonNull(tables.get(name.quotedName()));
    }

    /**
     * Brings the publication up to date in one transaction. The transaction locks the tables against a change of
     * replica identity, and is rolled back if PostgreSQL would refuse to update any of them.
     */
    boolean publish() {
        List<String> statements = publication().statements();
        if (statements.isEmpty()) {
            return false;
        }
        sql.inTransaction(() -> {
            statements.forEach(sql::run);
            Publication made = readTables();
            for (PostgresTable table : tables.values()) {
                for (PostgresTable.Member leaf : table.leaves()) {
                    made.harm(table, leaf).ifPresent(harm -> {
                        throw DatabaseError.passing(capture.address() + ": " + harm);
                    });
                }
            }
        });
        return true;
    }

    /**
     * Whether a new partition or child holds rows that the feed lacks. For a table any current row counts; for a
     * source, only rows from before the member's changes were logged.
     */
    boolean broughtRows(Feed feed, String oid) {
        PostgresTable table = table(Capture.tableOf(feed));
        PostgresTable.Member member = table.members().stream()
                .filter(each -> each.oid().equals(oid))
                .findFirst()
                .orElseThrow();
        if (member.isPartitioned()) {
            return false;
        }
        String since = publication().listedSince(member).orElse(member.since());
        String unlogged = feed instanceof Table ? "true" : "age(xmin) >= age('%s'::xid)".formatted(since);
        String from =
                sql.isTrue("SELECT has_table_privilege(?::oid, 'SELECT') AND NOT row_security_active(?::oid)", oid, oid)
                        ? "ONLY " + member.name().quotedName()
                        : table.name().quotedName();
        try {
            return !sql.plainRows("SELECT FROM %s WHERE tableoid = %s AND %s LIMIT 1".formatted(from, oid, unlogged))
                    .isEmpty();
        } catch (DatabaseError error) {
            if (error.mayPass()) {
                throw error;
            }
            return true;
        }
    }
}
