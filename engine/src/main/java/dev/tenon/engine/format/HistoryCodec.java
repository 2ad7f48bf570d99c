package dev.tenon.engine.format;

import dev.tenon.join.step.Key;
import dev.tenon.join.table.History;
import dev.tenon.join.table.LogPosition;
import dev.tenon.join.table.Moment;
import dev.tenon.join.time.Times;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The stored form of a table row: its key names the field, and its versions are the value. */
public final class HistoryCodec {
    private HistoryCodec() {}

    public static byte[] encode(Key key) {
        ByteWriter out = new ByteWriter(24);
        for (int i = 0; i < key.size(); i++) {
            ValueCodec.write(out, key.value(i), Times.BEGINNING);
        }
        return out.toArray();
    }

    public static Key decodeKey(byte[] bytes, int size) {
        ByteReader in = new ByteReader(bytes);
        @Nullable Object[] values = new Object[size];
        for (int i = 0; i < size; i++) {
            values[i] = ValueCodec.read(in, Times.BEGINNING);
        }
        return Key.ofValues(values);
    }

    public static byte[] encode(History history, Layout layout) {
        ByteWriter out = new ByteWriter(64);
        ByteWriter row = new ByteWriter(64);
        for (History.Version version : history.versions()) {
            write(out, version.from());
            @Nullable Object[] values = version.values();
            row.clear();
            if (values != null) {
                layout.write(row, values, version.from().timeMicros());
            }
            out.unsigned(row.size()).raw(row.array(), 0, row.size());
        }
        return out.toArray();
    }

    /** Reads to the reader's end. */
    public static History decode(ByteReader in, Layout layout) {
        List<History.Version> versions = new ArrayList<>(1);
        while (in.hasMore()) {
            Moment from = readMoment(in);
            int length = in.count();
            versions.add(new History.Version(
                    from, length == 0 ? null : layout.read(in, in.position() + length, from.timeMicros())));
        }
        return new History(versions);
    }

    public static void write(ByteWriter out, Moment moment) {
        LogPosition position = moment.position();
        writeTime(out, moment.timeMicros());
        out.signed(position.file()).signed(position.offset()).signed(position.row());
    }

    public static Moment readMoment(ByteReader in) {
        return new Moment(readTime(in), new LogPosition(in.signed(), in.signed(), in.signed()));
    }

    /** "For ever" is the commonest time, and takes one byte. */
    private static void writeTime(ByteWriter out, long time) {
        out.flag(time != Times.BEGINNING);
        if (time != Times.BEGINNING) {
            out.signed(time);
        }
    }

    private static long readTime(ByteReader in) {
        return in.flag() ? in.signed() : Times.BEGINNING;
    }
}
