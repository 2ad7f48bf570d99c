package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and writes the messages of PostgreSQL's pgoutput, in version 1 of its protocol. */
final class PgOutput {
    /** 2000-01-01, from which PostgreSQL counts. */
    static final long EPOCH_MICROS = 946_684_800_000_000L;

    private static final char FIRST_MISDECODED = '\uff80';

    /** A table, as it was when the changes that follow were made. */
    record Relation(int oid, String schema, String table, byte identityKind, List<Attribute> columns) {
        boolean logsWholeRows() {
            return identityKind == 'f';
        }

        /** Returns a column's index, or a negative number if there is no such column. */
        int indexOf(String name) {
            return columns.stream().map(Attribute::name).toList().indexOf(name);
        }
    }

    record Attribute(String name, int type, int modifier, boolean isInIdentity) {}

    /** One value of a row. An absent one is not in the log: it is large and unchanged, or no part of an old key. */
    record Cell(byte @Nullable [] text, boolean isAbsent) {
        static final Cell NULL = new Cell(null, false);
        static final Cell ABSENT = new Cell(null, true);

        static Cell of(@Nullable String text) {
            return text == null ? NULL : new Cell(text.getBytes(UTF_8), false);
        }

        @Nullable
        String string() {
            return text == null ? null : new String(text, UTF_8);
        }

        boolean isSameAs(Cell other) {
            return !isAbsent && !other.isAbsent && Arrays.equals(text, other.text);
        }
    }

    private PgOutput() {}

    /** Returns a name as Debezium misreads it, with each UTF-8 byte taken for a character. */
    static String misdecoded(String name) {
        StringBuilder misdecoded = new StringBuilder();
        for (byte each : name.getBytes(UTF_8)) {
            misdecoded.append((char) each);
        }
        return misdecoded.toString();
    }

    /** Reverses {@link #misdecoded}, and leaves a name that is not garbled as it is. */
    static String redecoded(String name) {
        if (!name.chars().allMatch(each -> each < 0x80 || each >= FIRST_MISDECODED)) {
            return name;
        }
        byte[] bytes = new byte[name.length()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) name.charAt(i);
        }
        String decoded = new String(bytes, UTF_8);
        return misdecoded(decoded).equals(name) ? decoded : name;
    }

    /** Reads a Relation message. The buffer must be positioned after the message's type byte. */
    static Relation readRelation(ByteBuffer in) {
        int oid = in.getInt();
        String schema = readName(in);
        String table = readName(in);
        byte identityKind = in.get();
        List<Attribute> columns = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            boolean isInIdentity = (in.get() & 1) != 0;
            columns.add(new Attribute(readName(in), in.getInt(), in.getInt(), isInIdentity));
        }
        return new Relation(oid, schema, table, identityKind, columns);
    }

    /** Reads a row. An old key has NULL for each column that is not part of it, which is returned as absent. */
    static List<Cell> readRow(ByteBuffer in, boolean isKey) {
        List<Cell> cells = new ArrayList<>();
        for (int left = in.getShort(); left > 0; left--) {
            byte kind = in.get();
            if (kind == 't') {
                byte[] text = new byte[in.getInt()];
                in.get(text);
                cells.add(new Cell(text, false));
            } else {
                cells.add(kind == 'n' && !isKey ? Cell.NULL : Cell.ABSENT);
            }
        }
        return cells;
    }

    private static String readName(ByteBuffer in) {
        ByteArrayOutputStream name = new ByteArrayOutputStream();
        for (byte each = in.get(); each != 0; each = in.get()) {
            name.write(each);
        }
        return name.toString(UTF_8);
    }

    static ByteBuffer relation(Relation relation) {
        // A name has at most 63 bytes in the database's encoding, each of which takes at most four here.
        ByteBuffer out = ByteBuffer.allocate(300 * (relation.columns().size() + 2));
        out.put((byte) 'R').putInt(relation.oid());
        writeName(out, relation.schema());
        writeName(out, relation.table());
        out.put(relation.identityKind()).putShort((short) relation.columns().size());
        for (Attribute column : relation.columns()) {
            writeName(out.put((byte) (column.isInIdentity() ? 1 : 0)), column.name());
            out.putInt(column.type()).putInt(column.modifier());
        }
        return out.flip();
    }

    /** An insert, update or delete, with NULL for what is absent. */
    static ByteBuffer change(byte type, int relation, @Nullable List<Cell> before, @Nullable List<Cell> after) {
        ByteBuffer out = ByteBuffer.allocate(5 + sizeOf(before) + sizeOf(after));
        out.put(type).putInt(relation);
        writeRow(out, 'O', before);
        writeRow(out, 'N', after);
        return out.flip();
    }

    static ByteBuffer truncate(int relation) {
        return ByteBuffer.allocate(10)
                .put((byte) 'T')
                .putInt(1)
                .put((byte) 0)
                .putInt(relation)
                .flip();
    }

    private static int sizeOf(@Nullable List<Cell> row) {
        return row == null
                ? 0
                : 3
                        + row.stream()
                                .mapToInt(cell -> cell.text() == null ? 1 : 5 + cell.text().length)
                                .sum();
    }

    private static void writeRow(ByteBuffer out, char kind, @Nullable List<Cell> row) {
        if (row == null) {
            return;
        }
        out.put((byte) kind).putShort((short) row.size());
        for (Cell cell : row) {
            byte[] text = cell.text();
            if (text == null) {
                out.put((byte) 'n');
            } else {
                out.put((byte) 't').putInt(text.length).put(text);
            }
        }
    }

    private static void writeName(ByteBuffer out, String name) {
        out.put(name.getBytes(UTF_8)).put((byte) 0);
    }
}
