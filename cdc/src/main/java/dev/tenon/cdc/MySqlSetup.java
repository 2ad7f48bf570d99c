package dev.tenon.cdc;

import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.core.spec.Feed;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Finds what a MySQL or MariaDB lacks for a capture, apart from its tables. */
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

    /** The settings that matter, as far as the server has them. */
    Map<String, String> variables() {
        return sql.rows("""
                SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
                  'binlog_row_value_options', 'log_bin_compress', 'log_slave_updates', 'log_replica_updates', 'wsrep_on')""").stream()
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1), (one, other) -> one, TreeMap::new));
    }

    /** Returns the log's file, its position, its included and ignored databases, and for MySQL the executed GTIDs. */
    List<String> status() {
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
        return sql.address().quote(account.substring(0, at)) + "@"
                + sql.address().quote(account.substring(at + 1));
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
                            .formatted(
                                    sql.address().quote(capture.tables().get(0).schema()), user()));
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
}
