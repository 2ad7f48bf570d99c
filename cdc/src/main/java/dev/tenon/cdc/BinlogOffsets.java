package dev.tenon.cdc;

import dev.tenon.core.table.LogPosition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the current offset of the binary log, and checks whether the log still has an earlier offset. */
record BinlogOffsets(SqlConnection sql, MySqlSetup setup) {
    private static final String RESTORED =
            "its log does not reach the place that had been read: the database has been restored or reset, or another server has taken its place";

    /** Returns the current offset. The GTIDs are read first, so that they include no transaction after the position. */
    LogOffset now() {
        String gtids = setup.isMariaDb() ? sql.value("SELECT @@global.gtid_binlog_pos") : "";
        List<String> status = setup.status();
        if (!setup.isMariaDb() && usesGtids()) {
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
    Optional<String> gap(LogOffset place) {
        if (!(place.offset().get("file") instanceof String file)) {
            return Optional.of("no place in its log was stored");
        }
        List<List<String>> files = sql.rows("SHOW BINARY LOGS");
        String purged = "the server no longer has the binary log " + file;
        if (place.offset().get("gtids") instanceof String gtids && usesGtids()) {
            String first = files.get(0).get(0);
            return !contains(executed(), gtids)
                    ? Optional.of(RESTORED)
                    : contains(gtids, executedBefore(first)) ? Optional.empty() : Optional.of(purged);
        }
        return files.stream()
                .filter(each -> each.get(0).equals(file))
                .findFirst()
                .map(each -> Long.parseLong(each.get(1)) < place.position()
                        ? Optional.of(RESTORED)
                        : Optional.<String>empty())
                .orElse(Optional.of(purged));
    }

    private boolean usesGtids() {
        return setup.isMariaDb() || sql.value("SELECT @@global.gtid_mode").startsWith("ON");
    }

    private String executed() {
        return sql.value(setup.isMariaDb() ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed");
    }

    private String executedBefore(String firstFile) {
        return setup.isMariaDb()
                ? sql.value("SELECT BINLOG_GTID_POS(?, 4)", firstFile)
                : sql.value("SELECT @@global.gtid_purged");
    }

    private boolean contains(String gtids, String others) {
        if (!setup.isMariaDb()) {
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
