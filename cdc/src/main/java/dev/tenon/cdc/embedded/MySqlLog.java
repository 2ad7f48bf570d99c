package dev.tenon.cdc.embedded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.cdc.Capture;
import dev.tenon.join.spec.From;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The binary log of MySQL or MariaDB, with a row of a table of Tenon's own for heartbeats. */
final class MySqlLog implements Log {
    static final String HEARTBEAT_TABLE = "tenon_heartbeat";

    private final Sql sql;
    private final Capture capture;
    private final From.Database heartbeats;
    private final String row;

    MySqlLog(Sql sql, Capture capture) {
        this.sql = sql;
        this.capture = capture;
        this.heartbeats =
                new From.Database(capture.address(), capture.tables().get(0).schema(), HEARTBEAT_TABLE, Map.of());
        // A pipeline's name needs no escaping.
        this.row = "'"
                + capture.pipeline().substring(0, Math.min(capture.pipeline().length(), 190)) + "'";
    }

    @Override
    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        if (!sql.value("SELECT @@global.log_bin + 0").equals("1")) {
            problems.add(
                    "the binary log is off; add this to the server's configuration, and restart it:\n  [mysqld]\n  log-bin = binlog\n  binlog-format = ROW");
        }
        setting("binlog_format", "ROW").ifPresent(problems::add);
        setting("binlog_row_image", "FULL").ifPresent(problems::add);
        setting("binlog_row_value_options", "").ifPresent(problems::add);
        setting("log_bin_compress", "OFF").ifPresent(problems::add);
        String account = sql.value("SELECT CURRENT_USER()");
        int at = account.lastIndexOf('@');
        String user = sql.address().quote(account.substring(0, at)) + "@"
                + sql.address().quote(account.substring(at + 1));
        List<String> lacking = lackingPrivileges();
        if (!lacking.isEmpty()) {
            problems.add("the user may not read the log:\n  GRANT %s ON *.* TO %s;"
                    .formatted(String.join(", ", lacking), user));
        }
        for (From.Database table : capture.tables()) {
            if (sql.isDenied("SELECT * FROM " + table.quotedName())) {
                problems.add("the user may not read %s:\n  GRANT SELECT ON %s TO %s;"
                        .formatted(table.qualifiedName(), table.quotedName(), user));
            } else if (Catalog.shape(sql, table).isEmpty()) {
                problems.add(Catalog.missing(table));
            }
        }
        if (sql.isDenied(beating())
                || sql.isDenied("SELECT * FROM " + heartbeats.quotedName())
                || (!hasHeartbeats() && sql.isDenied(creation()))) {
            problems.add(
                    "the user may not write heartbeats:\n  GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON %s TO %s;"
                            .formatted(heartbeats.quotedName(), user));
        }
        return problems;
    }

    /** A server that does not know a setting has no problem with it. */
    private Optional<String> setting(String name, String needed) {
        return sql.rows("SHOW GLOBAL VARIABLES LIKE '" + name + "'").stream()
                .map(variable -> variable.get(1))
                .filter(value -> !value.equalsIgnoreCase(needed))
                .findFirst()
                .map(value ->
                        "%s is %s, so the log does not hold whole rows; run this, put it in the server's configuration too, and have its clients reconnect:\n  SET GLOBAL %s = '%s';"
                                .formatted(name, value, name, needed));
    }

    private List<String> lackingPrivileges() {
        List<String> grants = sql.column("SHOW GRANTS");
        String global = grants.stream()
                .filter(grant -> grant.contains(" ON *.* "))
                .map(grant -> grant.substring(0, grant.indexOf(" ON *.* ")))
                .collect(Collectors.joining());
        if (global.contains("ALL PRIVILEGES")) {
            return List.of();
        }
        List<String> lacking = new ArrayList<>();
        if (!global.contains("REPLICATION SLAVE") && !global.contains("REPLICATION REPLICA")) {
            lacking.add("REPLICATION SLAVE");
        }
        if (!global.contains("REPLICATION CLIENT") && !global.contains("BINLOG MONITOR") && !global.contains("SUPER")) {
            lacking.add("REPLICATION CLIENT");
        }
        // A snapshot starts under a lock, on the server or else on the tables.
        boolean mayLock = global.contains("RELOAD")
                || grants.stream().anyMatch(grant -> grant.contains("LOCK TABLES") || grant.contains("ALL PRIVILEGES"));
        if (!mayLock && !"none".equals(capture.options().get("snapshot.locking.mode"))) {
            lacking.add("RELOAD");
        }
        return lacking;
    }

    @Override
    public Optional<String> gap(Supplier<JsonNode> stored) {
        String file = stored.get().path("file").asText();
        return file.isEmpty() || sql.column("SHOW BINARY LOGS").contains(file)
                ? Optional.empty()
                : Optional.of("the server no longer has the binary log " + file);
    }

    /** A trial writes the same heartbeat row, so that proves nothing. */
    @Override
    public Optional<String> traceOfState() {
        return Optional.empty();
    }

    @Override
    public void prepare(boolean isOurs, boolean afresh) {
        if (!hasHeartbeats()) {
            sql.run(creation());
        }
    }

    @Override
    public Map<String, String> settings() {
        boolean isMariaDb = sql.value("SELECT VERSION()").contains("MariaDB");
        List<From.Database> tables = new ArrayList<>(capture.tables());
        tables.add(heartbeats);
        Map<String, String> settings = new HashMap<>();
        settings.put(
                "connector.class",
                isMariaDb
                        ? "io.debezium.connector.mariadb.MariaDbConnector"
                        : "io.debezium.connector.mysql.MySqlConnector");
        // The server drops a reader when another comes with its id.
        settings.put(
                "database.server.id", String.valueOf(ThreadLocalRandom.current().nextLong(1 << 20, Integer.MAX_VALUE)));
        settings.put(
                "database.include.list",
                tables.stream()
                        .map(table -> Log.exactly(table.schema()))
                        .distinct()
                        .collect(Collectors.joining(",")));
        settings.put(
                "table.include.list",
                tables.stream().map(table -> Log.exactly(table.qualifiedName())).collect(Collectors.joining(",")));
        settings.put("include.schema.changes", "false");
        settings.put("schema.history.internal", NotedHistory.class.getName());
        settings.put("schema.history.internal.store.only.captured.tables.ddl", "true");
        settings.put("schema.history.internal.store.only.captured.databases.ddl", "true");
        settings.put("bigint.unsigned.handling.mode", "precise");
        settings.put("enable.time.adjuster", "false");
        // The log has its times in UTC, so the snapshot must too.
        settings.put("database.initial.statements", "SET time_zone = '+00:00'");
        settings.put("database.connectionTimeZone", "UTC");
        settings.put("converters", "times");
        settings.put("times.type", MySqlTimes.class.getName());
        String tls = Sql.driverSettings(capture.address(), capture.options()).get("sslMode");
        if (tls != null) {
            settings.put("database.ssl.mode", tlsMode(tls.toLowerCase(Locale.ROOT), isMariaDb));
        }
        return settings;
    }

    /** The two connectors have different words for the same modes, and a URL may use either's. */
    private static String tlsMode(String mode, boolean isMariaDb) {
        return switch (mode) {
            case "disabled", "disable" -> isMariaDb ? "disable" : "disabled";
            case "preferred" -> isMariaDb ? "disable" : "preferred";
            case "required", "trust" -> isMariaDb ? "trust" : "required";
            case "verify_ca", "verify-ca" -> isMariaDb ? "verify-ca" : "verify_ca";
            case "verify_identity", "verify-full" -> isMariaDb ? "verify-full" : "verify_identity";
            default -> mode;
        };
    }

    @Override
    public void beat() {
        sql.run(beating());
    }

    @Override
    public OptionalLong slotLagBytes() {
        return OptionalLong.empty();
    }

    @Override
    public List<String> leftovers() {
        return hasHeartbeats()
                        && !sql.value("SELECT 1 FROM %s WHERE pipeline = %s".formatted(heartbeats.quotedName(), row))
                                .isEmpty()
                ? List.of("its row of " + heartbeats.qualifiedName())
                : List.of();
    }

    @Override
    public void remove() {
        if (hasHeartbeats()) {
            sql.run(removal());
        }
    }

    @Override
    public String removal() {
        return "DELETE FROM %s WHERE pipeline = %s;".formatted(heartbeats.quotedName(), row);
    }

    private boolean hasHeartbeats() {
        return Catalog.shape(sql, heartbeats).isPresent();
    }

    private String creation() {
        return "CREATE TABLE IF NOT EXISTS %s (pipeline VARCHAR(190) PRIMARY KEY, beats BIGINT NOT NULL)"
                .formatted(heartbeats.quotedName());
    }

    private String beating() {
        return "INSERT INTO %s VALUES (%s, 1) ON DUPLICATE KEY UPDATE beats = beats + 1"
                .formatted(heartbeats.quotedName(), row);
    }

    @Override
    public void close() {
        sql.close();
    }
}
