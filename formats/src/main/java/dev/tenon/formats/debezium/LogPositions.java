package dev.tenon.formats.debezium;

import dev.tenon.core.table.LogPosition;
import java.math.BigInteger;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the position in the database's log from an event's {@code source}, for each kind of database. */
final class LogPositions {
    private static final Pattern FILE_NUMBER = Pattern.compile("\\d{1,18}$");
    private static final Pattern POSTGRES_LSN = Pattern.compile("(\\p{XDigit}{1,7})/(\\p{XDigit}{1,8})");
    private static final Pattern SQL_SERVER_LSN = Pattern.compile("(\\p{XDigit}{8}):(\\p{XDigit}{8}):(\\p{XDigit}{4})");
    private static final Pattern ORACLE_RECORD =
            Pattern.compile("0x\\p{XDigit}+\\.(\\p{XDigit}{8})\\.(\\p{XDigit}{4})");

    // SQL Server's two LSNs and its serial number fill a position's three numbers, of 63 bits each.
    private static final int NUMBER_BITS = 63;
    private static final int LSN_BITS = 80;
    private static final int SERIAL_BITS = 3 * NUMBER_BITS - 2 * LSN_BITS;
    private static final int ORACLE_SERIAL_BITS = 15;

    private LogPositions() {}

    /** Returns a change's position, or {@link LogPosition#UNKNOWN}. {@code isRead} marks a row of any snapshot. */
    static LogPosition of(SourceBlock source, boolean isRead) {
        OptionalLong lsn = source.number("lsn");
        if (lsn.isPresent()) {
            return isRead && lsn.getAsLong() == 0 ? LogPosition.UNKNOWN : new LogPosition(0, lsn.getAsLong(), 0);
        }
        OptionalLong pos = source.number("pos");
        if (pos.isPresent()) {
            return mysql(source, pos.getAsLong(), isRead);
        }
        Matcher postgres = matcher(POSTGRES_LSN, source, "lsn");
        if (postgres.matches()) {
            return new LogPosition(0, hex(postgres, 1) << 32 | hex(postgres, 2), 0);
        }
        OptionalLong scn = source.number("scn");
        return scn.isPresent() ? oracle(source, scn.getAsLong()) : sqlServer(source, isRead);
    }

    /** Reads a MySQL position. Offsets restart in each binlog file, so an event without the file has none. */
    private static LogPosition mysql(SourceBlock source, long pos, boolean isRead) {
        Matcher file = matcher(FILE_NUMBER, source, "file");
        boolean hasFile = file.find();
        if ((isRead && pos == 0) || (source.isFlattened() && !hasFile)) {
            return LogPosition.UNKNOWN;
        }
        return new LogPosition(
                isRead ? 0 : source.number("server_id").orElse(0),
                hasFile ? Long.parseLong(file.group()) : 0,
                pos,
                source.number("row").orElse(0));
    }

    /** Reads an Oracle position. Changes that share an SCN are ordered by the redo record of newer connectors. */
    private static LogPosition oracle(SourceBlock source, long scn) {
        Matcher redo = matcher(ORACLE_RECORD, source, "rs_id");
        long place = redo.find() ? hex(redo, 1) << 16 | hex(redo, 2) : 0;
        return new LogPosition(0, scn, place << ORACLE_SERIAL_BITS | serial(source, "ssn", ORACLE_SERIAL_BITS));
    }

    /** Reads a SQL Server position: the commit, the change, and a number that orders an update's delete and insert. */
    private static LogPosition sqlServer(SourceBlock source, boolean isRead) {
        Matcher commit = matcher(SQL_SERVER_LSN, source, "commit_lsn");
        Matcher change = matcher(SQL_SERVER_LSN, source, "change_lsn");
        boolean hasCommit = commit.matches();
        boolean hasChange = change.matches();
        if (!hasChange && !(hasCommit && isRead)) {
            return LogPosition.UNKNOWN;
        }
        BigInteger all = lsn(hasCommit ? commit : change)
                .shiftLeft(LSN_BITS)
                .or(hasChange ? lsn(change) : BigInteger.ZERO)
                .shiftLeft(SERIAL_BITS)
                .or(BigInteger.valueOf(serial(source, "event_serial_no", SERIAL_BITS)));
        return new LogPosition(part(all, 2), part(all, 1), part(all, 0));
    }

    private static BigInteger lsn(Matcher parts) {
        return new BigInteger(parts.group(1) + parts.group(2) + parts.group(3), 16);
    }

    private static long part(BigInteger all, int index) {
        return all.shiftRight(index * NUMBER_BITS).longValue() & Long.MAX_VALUE;
    }

    private static long serial(SourceBlock source, String name, int bits) {
        return Math.max(0, Math.min(source.number(name).orElse(0), (1L << bits) - 1));
    }

    private static Matcher matcher(Pattern pattern, SourceBlock source, String name) {
        return pattern.matcher(Objects.requireNonNullElse(source.text(name), ""));
    }

    private static long hex(Matcher parts, int group) {
        return Long.parseLong(parts.group(group), 16);
    }
}
