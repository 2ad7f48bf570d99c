package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.cdc.PostgresTable.Attribute;
import dev.tenon.cdc.PostgresTable.Member;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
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
    private final String pipelinePublication;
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
        this.pipelinePublication = capture.options().getOrDefault("publication.name", slot.ownName());
    }

    String version() {
        return sql.value(
                VERSION.formatted(serverVersion >= 150_000 ? SCHEMAS_PUBLISHED : ""),
                PostgresTable.memberOids(tables.values()),
                PostgresTable.array(described),
                PostgresTable.array(types),
                pipelinePublication,
                slot.name());
    }

    Inspection inspect() {
        Inspection inspection = new Inspection(capture);
        PostgresSetup setup = new PostgresSetup(sql, inspection);
        Optional<String> unfit = setup.unfitServer(serverVersion);
        if (unfit.isPresent()) {
            inspection.report(Kind.SETUP, unfit.get());
            return inspection;
        }
        setup.checkServer();
        slot.check(text -> inspection.report(Kind.SNAPSHOT, text));
        Publication current = readTables();
        for (Feed feed : capture.feeds()) {
            PostgresTable table = tables.get(Capture.tableOf(feed).quotedName());
            if (table == null) {
                inspection.report(Kind.ROWS, feed, DatabaseCatalog.missing(Capture.tableOf(feed)));
            } else {
                needs.check(feed, table.columns(), inspection);
                setup.checkTable(feed, table, current);
                inspection.tables().put(feed.name(), found(feed, table, current, setup.seesAllRows(table)));
            }
        }
        // Publishing a table that lacks a replica identity would make its updates fail, so that must be fixed first.
        if (inspection.tables().size() == capture.feeds().size()
                && current.anyUpdateRefusal().isEmpty()) {
            String problem =
                    "the user may not publish the tables, which takes owning them and the publication, or CREATE on the database; as one who may, run:\n  ";
            current.forbiddenStatement()
                    .ifPresent(statement -> inspection.report(Kind.ROWS, problem + statement + ";"));
        }
        return inspection;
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
        boolean isOwn = !slot.isTrial() && pipelinePublication.equals(slot.ownName());
        Publication chosen = new Publication(sql, pipelinePublication, isOwn, serverVersion, read);
        if (slot.isTrial()) {
            Publication ofTrial = new Publication(sql, slot.name(), true, serverVersion, read);
            chosen = ofTrial.exists() || !chosen.hasAllTables() ? ofTrial : chosen;
        }
        publication = chosen;
        return chosen;
    }

    private Inspection.Found found(Feed feed, PostgresTable table, Publication current, boolean seesAllRows) {
        List<Attribute> read = table.named(ColumnMapping.of(feed));
        List<List<String>> used = sql.rows(
                TYPES, PostgresTable.array(read.stream().map(Attribute::type).toList()));
        List<String> typeOids = used.stream().map(type -> type.get(0)).toList();
        types.addAll(typeOids);
        used.forEach(type -> described.add(type.get(1)));
        List<String> labels = sql.column(
                // The xmin reveals a label that was renamed and renamed back, whose other name is in the log.
                "SELECT concat(oid, ' ', xmin, ' ', enumlabel) FROM pg_enum WHERE enumtypid = ANY (?::oid[]) ORDER BY oid",
                PostgresTable.array(typeOids));
        Map<String, String> members = new TreeMap<>();
        Map<String, String> files = new TreeMap<>();
        for (Member member : table.members()) {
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
                TableSignature.digest(definitions(feed, table) + " " + used),
                read.stream().map(Attribute::version).collect(Collectors.joining(" ")),
                labels.stream().map(label -> (int) Digests.of(label)).toList(),
                "",
                ColumnMapping.isKeyUnique(feed, table.columns(), table.uniqueKeys()));
        boolean hasPrimaryKey = table.root().primaryKey() != PostgresTable.PrimaryKey.NONE && !table.hasChildren();
        boolean isFullyLogged =
                seesAllRows && !table.hasChildren() && read.stream().noneMatch(Attribute::isGenerated);
        return new Inspection.Found(signature, table.columns(), table.uniqueKeys(), hasPrimaryKey, isFullyLogged);
    }

    /** Describes the columns by number, so that a rename in both the database and the file is not a change. */
    private static List<String> definitions(Feed feed, PostgresTable table) {
        List<String> definitions = new ArrayList<>();
        for (Column declared : feed.schema().columns()) {
            if (declared.reads() instanceof Column.Field field) {
                for (Attribute column : table.named(field.path().subList(0, 1))) {
                    String expression = column.expression().replaceAll(":location -?\\d+", "");
                    definitions.add(declared.name() + " " + column.number() + " " + column.type() + " " + expression);
                }
            }
        }
        return definitions.stream().sorted().toList();
    }

    /** Returns the publication as of the latest inspection, which the methods below also rely on. */
    Publication publication() {
        return requireNonNull(publication);
    }

    /** Takes each table that PostgreSQL now refuses to update out of Tenon's own publication. */
    void withdraw() {
        Optional.ofNullable(publication).flatMap(Publication::withdrawal).ifPresent(sql::run);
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
            readTables().anyUpdateRefusal().ifPresent(updateRefusal -> {
                throw DatabaseError.passing(capture.address() + ": " + updateRefusal);
            });
        });
        return true;
    }

    /** Whether a new member has rows that the feed lacks: any for a table, and only unlogged ones for a source. */
    boolean broughtRows(Feed feed, String oid) {
        PostgresTable table = requireNonNull(tables.get(Capture.tableOf(feed).quotedName()));
        Member member = table.members().stream()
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
        return sql.tryToRun("SELECT FROM %s WHERE tableoid = %s AND %s LIMIT 1".formatted(from, oid, unlogged))
                .map(rows -> !rows.isEmpty())
                .orElse(true);
    }
}
