package dev.tenon.engine.change;

import dev.tenon.core.time.Times;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.Refusal;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * The history of a pipeline's definitions, stops, resets and other such events. Each entry is committed together with
 * the change that it describes.
 */
public final class Journal {
    private static final String MAP = "journal";
    private static final String ENTRIES = "journal:entries";
    private static final int KEPT = 1000;
    private static final int FORMAT = 1;

    /** What an entry tells of. The names are stored. */
    public enum Kind {
        DEFINITION,
        STOP,
        RESUME,
        CUTOVER,
        RESET,
        REFRESH,
        SNAPSHOT
    }

    /**
     * One entry.
     *
     * @param kind the name of a {@link Kind} in lower case, or of one that a later release has
     * @param offsets by feed and split, the next offset to read
     */
    public record Entry(
            long atMicros,
            String kind,
            List<String> lines,
            OptionalLong watermarkMicros,
            Map<String, Map<String, Long>> offsets) {}

    private Journal() {}

    public static void add(Transaction transaction, Kind kind, List<String> lines) {
        Header header = transaction.header();
        Map<String, Map<String, Long>> offsets = new TreeMap<>();
        header.feeds.forEach((name, feed) -> offsets.put(name, feed.offsets()));
        long watermark = header.watermark == Times.END ? header.greatestTime() : header.watermark;
        add(
                transaction,
                new Entry(
                        transaction.nowMicros(),
                        kind.name().toLowerCase(Locale.ROOT),
                        lines,
                        Times.known(watermark),
                        offsets));
    }

    /** Appends an entry, which may have been copied from an earlier state. */
    public static void add(Transaction transaction, Entry entry) {
        long number = transaction.header().number(ENTRIES);
        transaction.header().count(ENTRIES, 1);
        ByteWriter out = new ByteWriter(256).oneByte(FORMAT);
        out.signed(entry.atMicros()).text(entry.kind()).each(entry.lines(), out::text);
        out.signed(entry.watermarkMicros().orElse(Times.BEGINNING));
        out.each(
                entry.offsets().entrySet(),
                feed -> out.text(feed.getKey())
                        .each(
                                feed.getValue().entrySet(),
                                split -> out.text(split.getKey()).signed(split.getValue())));
        transaction.write(new Store.Put(MAP, List.of(field(number), out.toArray())));
        if (number >= KEPT) {
            transaction.write(new Store.Remove(MAP, List.of(field(number - KEPT))));
        }
    }

    /** Reads the entries of one store, oldest first. */
    public static List<Entry> read(Transaction transaction) {
        long count = transaction.header().number(ENTRIES);
        List<byte[]> fields = LongStream.range(Math.max(0, count - KEPT), count)
                .mapToObj(Journal::field)
                .toList();
        List<Entry> entries = new ArrayList<>();
        if (!fields.isEmpty()) {
            transaction.request(
                    new Store.Read(MAP, fields),
                    values -> values.stream()
                            .filter(Objects::nonNull)
                            .map(Journal::decode)
                            .forEach(entries::add));
            transaction.fetch();
        }
        return entries;
    }

    private static Entry decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        if (in.oneByte() != FORMAT) {
            throw new Refusal(Refusal.Reason.STOPPED, "the history was written by a later Tenon; run that version");
        }
        Entry entry = new Entry(in.signed(), in.text(), in.each(in::text), Times.known(in.signed()), new TreeMap<>());
        for (int feeds = in.count(); feeds > 0; feeds--) {
            String feed = in.text();
            for (int splits = in.count(); splits > 0; splits--) {
                entry.offsets().computeIfAbsent(feed, unused -> new TreeMap<>()).put(in.text(), in.signed());
            }
        }
        return entry;
    }

    private static byte[] field(long number) {
        return new ByteWriter(10).unsigned(number).toArray();
    }
}
