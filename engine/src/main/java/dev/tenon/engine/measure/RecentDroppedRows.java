package dev.tenon.engine.measure;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.tenon.engine.Output;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import dev.tenon.state.header.CounterNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The latest few reports of late rows, and of rejected ones. */
public final class RecentDroppedRows {
    private static final int SIZE = 10;
    private static final int MAX_BYTES = 2048;
    private static final int MAX_CHARACTERS = 500;

    static final StoredRing LATE = new StoredRing("late", SIZE);
    static final StoredRing REJECTED = new StoredRing("rejected", SIZE);

    private RecentDroppedRows() {}

    /** Keeps the last of those that the transaction has emitted. */
    public static void keep(Transaction transaction) {
        if (transaction.dropsRows()) {
            keep(transaction, LATE, Output.Kind.LATE);
            keep(transaction, REJECTED, Output.Kind.REJECTED);
        }
    }

    private static void keep(Transaction transaction, StoredRing ring, Output.Kind kind) {
        List<Output> outputs = transaction.outputs().stream()
                .filter(output -> output.kind() == kind)
                .toList();
        Map<Long, byte[]> values = new HashMap<>();
        for (Output output : outputs.subList(Math.max(0, outputs.size() - SIZE), outputs.size())) {
            long number = transaction.header().numbers.merge(CounterNames.MEASURED + ring.name(), 1L, Long::sum);
            byte[] json = output.json();
            ByteWriter out = new ByteWriter(256).signed(transaction.nowMicros()).unsigned(number);
            values.put(
                    number, out.raw(json, 0, Math.min(MAX_BYTES, json.length)).toArray());
        }
        ring.write(transaction, values);
    }

    /** Decodes the stored rows, newest first. */
    static List<Report.Dropped> read(List<byte[]> stored) {
        record Entry(long atMicros, long number, String json) {}
        List<Entry> entries = new ArrayList<>();
        for (byte[] bytes : stored) {
            ByteReader in = new ByteReader(bytes);
            entries.add(new Entry(in.signed(), in.unsigned(), in.text(bytes.length - in.position())));
        }
        return entries.stream()
                .sorted(Comparator.comparingLong(Entry::atMicros)
                        .thenComparingLong(Entry::number)
                        .reversed())
                .limit(SIZE)
                .map(entry -> parse(entry.atMicros(), entry.json()))
                .toList();
    }

    private static Report.Dropped parse(long atMicros, String json) {
        Map<String, String> fields = new HashMap<>();
        String name = "";
        int start = 0;
        try (JsonParser parser = new JsonFactory().createParser(json)) {
            parser.nextToken();
            while (parser.nextToken() == JsonToken.FIELD_NAME) {
                name = parser.currentName();
                boolean isNested = parser.nextToken().isStructStart();
                start = (int) parser.currentTokenLocation().getCharOffset();
                parser.skipChildren();
                int end = (int) parser.currentLocation().getCharOffset();
                fields.put(name, isNested ? json.substring(start, end) : parser.getText());
            }
        } catch (IOException cutShort) {
            fields.putIfAbsent(name, json.substring(start));
        }
        fields.replaceAll(
                (unused, text) -> text.length() > MAX_CHARACTERS ? text.substring(0, MAX_CHARACTERS) + "..." : text);
        String watermark = fields.get("watermark");
        return new Report.Dropped(
                atMicros,
                fields.getOrDefault("source", ""),
                fields.getOrDefault("id", ""),
                fields.getOrDefault("reason", Report.Dropped.BEHIND + (watermark == null ? "" : " " + watermark)),
                fields.getOrDefault("row", fields.getOrDefault("raw", "")));
    }
}
