package dev.tenon.cdc;

import io.debezium.connector.mariadb.antlr.MariaDbAntlrDdlParser;
import io.debezium.connector.mariadb.charset.MariaDbCharsetRegistry;
import io.debezium.connector.mysql.antlr.MySqlAntlrDdlParser;
import io.debezium.connector.mysql.charset.MySqlCharsetRegistry;
import io.debezium.relational.RelationalDatabaseSchema;
import io.debezium.relational.SystemVariables;
import io.debezium.relational.Tables;
import io.debezium.relational.ddl.DdlChanges;
import io.debezium.relational.ddl.DdlParser;
import io.debezium.text.MultipleParsingExceptions;
import io.debezium.text.ParsingException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wraps Debezium's DDL parser, and rewrites statements that it would skip or refuse into forms that it knows. */
final class MySqlDdl implements DdlParser {
    /** An INET column is presented to Debezium as a VARCHAR of this length, which no real VARCHAR can have. */
    static final int INET4_LENGTH = 1_000_004;

    static final int INET6_LENGTH = 1_000_006;

    /** After one of these, a word is a name or an option's value, and no part of a column's type. */
    private static final String[] BEFORE_NAMES =
            "( , . = ADD AFTER CHANGE COLUMN DROP EXISTS INDEX KEY MODIFY ROW_FORMAT TABLE TO".split(" ");

    private final DdlParser debezium;
    private final BiPredicate<SqlTokens, String> matters;
    private String database = "";

    /** Wraps a parser. A failure to parse is ignored unless the statement {@code matters} in its database. */
    private MySqlDdl(DdlParser debezium, BiPredicate<SqlTokens, String> matters) {
        this.debezium = debezium;
        this.matters = matters;
    }

    /** Wraps a parser so that any statement that it cannot parse is an error. */
    static DdlParser before(DdlParser debezium) {
        return new MySqlDdl(debezium, (statement, database) -> true);
    }

    /** Installs the wrapper in a connector that reads these tables and has not started yet. */
    static void install(RelationalDatabaseSchema schema, List<DatabaseTable> tables) {
        DdlParser debezium = (DdlParser) DebeziumInternals.read(schema, "ddlParser");
        BiPredicate<SqlTokens, String> matters =
                (statement, database) -> tables.stream().anyMatch(table -> statement.mentions(table, database));
        DebeziumInternals.replace(schema, "ddlParser", new MySqlDdl(debezium, matters));
    }

    /** The line of a table's definition that Debezium cannot read, if there is one. */
    static Optional<String> unreadableLine(String definition, boolean isMariaDb) {
        Tables.TableFilter all = Tables.TableFilter.includeAll();
        DdlParser parser = before(
                isMariaDb
                        ? new MariaDbAntlrDdlParser(true, false, false, all, new MariaDbCharsetRegistry())
                        : new MySqlAntlrDdlParser(true, false, false, all, new MySqlCharsetRegistry()));
        try {
            parser.parse(definition, new Tables());
            return Optional.empty();
        } catch (ParsingException | MultipleParsingExceptions refused) {
            int line = refused instanceof ParsingException one && one.getPosition() != null
                    ? one.getPosition().line()
                    : 1;
            Stream<String> rest = definition.lines().skip(Math.max(0, line - 1));
            return Optional.of(rest.findFirst().orElse("").strip());
        }
    }

    @Override
    public DdlChanges parse(String ddl, Tables tables) {
        SqlTokens statement = Statements.parse(ddl);
        // Debezium takes /*! ... */ for a comment, though the server runs what it holds.
        String run =
                statement.has(0, "TRUNCATE") || Statements.isAlterTable(statement) ? SqlTokens.uncommented(ddl) : ddl;
        RuntimeException refusal = null;
        for (String wording : Stream.of(run, withKnownTypes(run), ddl, withKnownTypes(ddl))
                .distinct()
                .toList()) {
            try {
                return debezium.parse(wording, tables);
            } catch (ParsingException | MultipleParsingExceptions refused) {
                refusal = refused;
            }
        }
        if (matters.test(statement, database)) {
            throw Objects.requireNonNull(refusal);
        }
        return new DdlChanges();
    }

    /** Replaces MariaDB's INET4 and INET6 with text types, and removes COMPRESSED. */
    private static String withKnownTypes(String ddl) {
        SqlTokens tokens = SqlTokens.of(ddl);
        StringBuilder known = new StringBuilder(ddl);
        for (int at = tokens.tokens().size() - 1; at > 0; at--) {
            SqlTokens.Token token = tokens.tokens().get(at);
            if (tokens.from(at - 1).startsWithAny(BEFORE_NAMES)) {
                continue;
            }
            if (token.is("INET4") || token.is("INET6")) {
                String type = tokens.has(at - 1, "AS")
                        ? "CHAR"
                        : "VARCHAR(" + (token.is("INET4") ? INET4_LENGTH : INET6_LENGTH) + ")";
                known.replace(token.start(), token.end(), type);
            } else if (token.is("COMPRESSED")) {
                int last = tokens.has(at + 1, "=", "zlib") ? at + 2 : at;
                known.delete(token.start(), tokens.tokens().get(last).end());
            }
        }
        return known.toString();
    }

    @Override
    public void setCurrentDatabase(@Nullable String name) {
        database = Objects.requireNonNullElse(name, "");
        debezium.setCurrentDatabase(name);
    }

    @Override
    public void setCurrentSchema(@Nullable String name) {
        database = Objects.requireNonNullElse(name, "");
        debezium.setCurrentSchema(name);
    }

    @Override
    public SystemVariables systemVariables() {
        return debezium.systemVariables();
    }
}
