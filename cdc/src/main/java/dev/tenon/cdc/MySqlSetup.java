package dev.tenon.cdc;

import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.table.LogPosition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Asks a MySQL or MariaDB server what it lacks for a capture, apart from its tables, and what its binary log holds. */
record MySqlSetup(SqlConnection sql, Capture capture, boolean isMariaDb) {
    private static final Map<String, String> NEEDED = new TreeMap<>(Map.of(
            "binlog_format",
            "ROW",
            "binlog_row_image",
            "FULL",
            "binlog_row_value_options",
            "",
            "log_bin_compress",
            "OFF"));
    private static final String RESTORED =
            "its log does not reach the place that had been read: the database has been restored or reset, or another server has taken its place";

    /** The settings that matter, as far as the server has them. */
    Map<String, String> variables() {
        return sql.rows("""
                SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
                  'binlog_row_value_options', 'log_bin_compress', 'log_slave_updates', 'log_replica_updates', 'wsrep_on')""").stream()
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1), (one, other) -> one, TreeMap::new));
    }

    /** Returns the log's file, its position, its included and ignored databases, and for MySQL the executed GTIDs. */
    private List<String> status() {
        String statement = !isMariaDb && isAtLeast(8, 2) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
        return sql.rows(statement).get(0);
    }

    private boolean isAtLeast(int major, int minor) {
        String[] parts = sql.value("SELECT VERSION()").split("\\D", -1);
        return Integer.parseInt(parts[0]) * 100 + Integer.parseInt(parts[1]) >= major * 100 + minor;
    }

    /** Whether the server is read-only. Privileged users may still be able to write. */
    boolean isReadOnly() {
        return !sql.value("SELECT @@global.read_only").matches("0|OFF");
    }

    /** Returns the current user, quoted as a GRANT names it. */
    String user() {
        String account = sql.value("SELECT CURRENT_USER()");
        int at = account.lastIndexOf('@');
        return sql.quote(account.substring(0, at)) + "@" + sql.quote(account.substring(at + 1));
    }

    void check(Inspection inspection) {
        Map<String, String> variables = variables();
        boolean isOn = "ON".equals(variables.get("log_bin"));
        if (!isOn) {
            inspection.report(
                    Kind.OMISSION,
                    "the binary log is off; add this to the server's configuration, and restart it:\n  [mysqld]\n  log-bin = binlog\n  binlog-format = ROW");
        }
        NEEDED.forEach((name, needed) -> {
            if (!variables.getOrDefault(name, needed).equalsIgnoreCase(needed)) {
                inspection.report(
                        Kind.ROWS,
                        "%s is %s, so the log does not hold whole rows; run this, put it in the server's configuration too, and have its clients reconnect:\n  SET GLOBAL %s = '%s';"
                                .formatted(name, variables.get(name), name, needed));
            }
        });
        List<String> grants = sql.column("SHOW GRANTS");
        List<String> lacking = lackingPrivileges(grants);
        if (!lacking.isEmpty()) {
            inspection.report(
                    Kind.SETUP,
                    "the user may not read the log:\n  GRANT %s ON *.* TO %s;"
                            .formatted(String.join(", ", lacking), user()));
        } else if (isOn) {
            checkFilters(inspection);
            checkReplica(variables, inspection);
        }
        boolean mayLock = grants.stream()
                .anyMatch(grant ->
                        grant.contains("RELOAD") || grant.contains("LOCK TABLES") || grant.contains("ALL PRIVILEGES"));
        if (!mayLock && !"none".equals(capture.options().get("snapshot.locking.mode"))) {
            inspection.report(
                    Kind.SNAPSHOT,
                    "the user may not lock the tables for the moment in which a snapshot begins:\n  GRANT LOCK TABLES ON %s.* TO %s;"
                            .formatted(sql.quote(capture.tables().get(0).schema()), user()));
        }
    }

    private static List<String> lackingPrivileges(List<String> grants) {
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
        return lacking;
    }

    private void checkFilters(Inspection inspection) {
        List<String> status = status();
        List<String> kept = List.of(status.get(2).split(",", -1));
        List<String> ignored = List.of(status.get(3).split(",", -1));
        for (Feed feed : capture.feeds()) {
            String database = Capture.tableOf(feed).schema();
            if (status.get(2).isEmpty() ? ignored.contains(database) : !kept.contains(database)) {
                inspection.report(
                        Kind.OMISSION,
                        feed,
                        "the binary log leaves out the database %s; take binlog-do-db and binlog-ignore-db out of the server's configuration, and restart it"
                                .formatted(database));
            }
        }
    }

    private void checkReplica(Map<String, String> variables, Inspection inspection) {
        boolean logsReplicated =
                "ON".equals(variables.get("log_slave_updates")) || "ON".equals(variables.get("log_replica_updates"));
        if (!logsReplicated && ("ON".equals(variables.get("wsrep_on")) || isReplica())) {
            inspection.report(
                    Kind.OMISSION,
                    "it is a replica that does not log what it replicates; give the url of its source, or add this to its configuration and restart it:\n  [mysqld]\n  log-slave-updates = ON");
        }
    }

    /** Whether the server is a replica. It is false if the user lacks the extra privilege that MariaDB requires. */
    private boolean isReplica() {
        String query = !isMariaDb && isAtLeast(8, 1) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
        return !sql.tryToRun(query).orElse(List.of()).isEmpty();
    }

    /** Returns the current offset. The GTIDs are read first, so that they include no transaction after the position. */
    LogOffset currentOffset() {
        String gtids = isMariaDb ? executed() : "";
        List<String> status = status();
        if (!isMariaDb && usesGtids()) {
            gtids = status.get(4).replace("\n", "");
        }
        long position = Long.parseLong(status.get(1));
        Map<String, Object> offset = new HashMap<>(Map.of("file", status.get(0), "pos", position));
        if (!gtids.isEmpty()) {
            offset.put("gtids", gtids);
        }
        return LogOffset.at(offset, new LogPosition(BinlogTap.fileNumber(status.get(0)), position, 0));
    }

    /** Returns why the log cannot be read from an offset. With GTIDs, a promoted replica's log is accepted too. */
    Optional<String> gap(LogOffset logOffset) {
        if (!(logOffset.offset().get("file") instanceof String file)) {
            return Optional.of("no place in its log was stored");
        }
        List<List<String>> files = sql.rows("SHOW BINARY LOGS");
        String purged = "the server no longer has the binary log " + file;
        if (logOffset.offset().get("gtids") instanceof String gtids && usesGtids()) {
            String first = files.get(0).get(0);
            return !contains(executed(), gtids)
                    ? Optional.of(RESTORED)
                    : contains(gtids, executedBefore(first)) ? Optional.empty() : Optional.of(purged);
        }
        for (List<String> each : files) {
            if (each.get(0).equals(file)) {
                return Long.parseLong(each.get(1)) < logOffset.position() ? Optional.of(RESTORED) : Optional.empty();
            }
        }
        return Optional.of(purged);
    }

    private boolean usesGtids() {
        return isMariaDb || sql.value("SELECT @@global.gtid_mode").startsWith("ON");
    }

    private String executed() {
        return sql.value(isMariaDb ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed");
    }

    private String executedBefore(String firstFile) {
        return isMariaDb
                ? sql.value("SELECT BINLOG_GTID_POS(?, 4)", firstFile)
                : sql.value("SELECT @@global.gtid_purged");
    }

    private boolean contains(String gtids, String others) {
        if (!isMariaDb) {
            return sql.value("SELECT GTID_SUBSET(?, ?)", others, gtids).equals("1");
        }
        Map<String, Long> own = sequences(gtids);
        return sequences(others).entrySet().stream()
                .allMatch(domain -> own.getOrDefault(domain.getKey(), 0L) >= domain.getValue());
    }

    /** MariaDB's GTIDs are DOMAIN-SERVER-SEQUENCE, and the sequence rises in each domain. */
    private static Map<String, Long> sequences(String gtids) {
        return Pattern.compile("(\\d+)-\\d+-(\\d+)")
                .matcher(gtids)
                .results()
                .collect(Collectors.toMap(gtid -> gtid.group(1), gtid -> Long.valueOf(gtid.group(2)), Math::max));
    }
}
