package dev.tenon.cdc;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonFormatter;
import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonStringFormatter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Locale;

/** Prints the binary JSON of MySQL's log as the server prints it for a snapshot. */
final class MySqlJson extends JsonStringFormatter {
    private static final int LAST_TYPE_CODE = 0x0f;
    /** A double has an exponent if its point is further than this from its first digit. */
    private static final int PLAIN_DIGITS = 15;

    private MySqlJson() {}

    /** Whether a logged value is MySQL's binary JSON. MariaDB logs its JSON as text. */
    static boolean isBinary(byte[] logged) {
        return logged.length > 0 && logged[0] <= LAST_TYPE_CODE;
    }

    static String text(byte[] logged) {
        MySqlJson printer = new MySqlJson();
        try {
            new JsonBinary(logged) {
                /** The library misreads a negative time. */
                @Override
                protected void parseTime(JsonFormatter unused) throws IOException {
                    long packed = readInt64();
                    long size = Math.abs(packed);
                    printer.value((packed < 0 ? "-" : "")
                            + clock(size >> 36, size >> 30 & 63, size >> 24 & 63, size & 0xffffff));
                }
            }.parse(printer);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return printer.getString();
    }

    private static String day(int year, int month, int day) {
        return String.format(Locale.ROOT, "%04d-%02d-%02d", year, month, day);
    }

    private static String clock(long hour, long minute, long second, long micros) {
        return String.format(Locale.ROOT, "%02d:%02d:%02d.%06d", hour, minute, second, micros);
    }

    @Override
    public void nextEntry() {
        appendString(", ");
    }

    @Override
    public void name(String name) {
        value(name);
        appendString(": ");
    }

    @Override
    public void value(double value) {
        // Java 17 does not always print the fewest digits.
        BigDecimal number = new BigDecimal(NumberOutput.toString(value, true)).stripTrailingZeros();
        int point = number.precision() - number.scale();
        if (value == 0) {
            appendString(String.valueOf(value));
        } else if (point > -PLAIN_DIGITS && (point <= PLAIN_DIGITS || number.scale() > 0)) {
            value(number.setScale(Math.max(1, number.scale())));
        } else {
            value(number.movePointLeft(point - 1));
            appendString("e" + (point - 1));
        }
    }

    @Override
    public void valueDate(int year, int month, int day) {
        value(day(year, month, day));
    }

    @Override
    public void valueDatetime(int year, int month, int day, int hour, int minute, int second, int micros) {
        value(day(year, month, day) + " " + clock(hour, minute, second, micros));
    }

    @Override
    public void valueTime(int hour, int minute, int second, int micros) {
        value(clock(hour, minute, second, micros));
    }

    @Override
    public void valueTimestamp(long seconds, int micros) {
        value(BigDecimal.valueOf(seconds * 1_000_000 + micros, 6));
    }

    @Override
    public void valueOpaque(ColumnType type, byte[] bytes) {
        value("base64:type" + type.getCode() + ":"
                + Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(bytes));
    }
}
