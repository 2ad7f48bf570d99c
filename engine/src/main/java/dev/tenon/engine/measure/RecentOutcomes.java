package dev.tenon.engine.measure;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.time.Times;
import dev.tenon.state.Store;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.header.Header;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * What one shard's {@link OutcomeLog} holds.
 *
 * @param entries oldest first
 * @param wholeAfterMicros nothing that happened after this time of the store's clock is missing. It is the beginning of
 *     time if nothing at all is, and the end of time if the latest rows are not on record.
 */
public record RecentOutcomes(List<Entry> entries, long wholeAfterMicros) {
    /** An outcome, and when by the store's clock it was committed. */
    public record Entry(long atMicros, Outcome outcome) {}

    private record Page(long segment, long atMicros, long digest, ByteReader entries) {
        static Page of(byte[] bytes) {
            ByteReader in = new ByteReader(bytes);
            return new Page(in.unsigned(), in.signed(), in.eightBytes(), in);
        }
    }

    /** Reads the log as it stood at this header, without the segments that later commits have replaced. */
    public static RecentOutcomes read(Pipeline pipeline, Store store, Header header) {
        long[] position =
                Arrays.copyOf(header.histograms.getOrDefault(OutcomeLog.POSITION, new long[0]), OutcomeLog.PLACES);
        long wholeAfter = position[OutcomeLog.ROWS] != OutcomeLog.rowsOf(pipeline, header)
                ? Times.END
                : position[OutcomeLog.GAP_MICROS] == 0 ? Times.BEGINNING : position[OutcomeLog.GAP_MICROS];
        long newest = position[OutcomeLog.SEGMENT];
        List<Page> pages = new ArrayList<>();
        for (long segment = newest; segment > 0; segment--) {
            List<Page> own = segment <= newest - OutcomeLog.SEGMENTS
                    ? List.of()
                    : pagesOf(store, segment, segment == newest ? position[OutcomeLog.PAGES] : Long.MAX_VALUE);
            if (own.isEmpty()) {
                wholeAfter = Math.max(
                        wholeAfter, pages.isEmpty() ? Times.END : pages.get(0).atMicros());
                break;
            }
            pages.addAll(0, own);
        }
        OutcomeCodec codec = new OutcomeCodec(pipeline.plan());
        List<Entry> entries = new ArrayList<>();
        for (Page page : pages) {
            if (page.digest() != codec.digest()) {
                wholeAfter = Math.max(wholeAfter, page.atMicros());
                continue;
            }
            while (page.entries().hasMore()) {
                entries.add(new Entry(page.atMicros(), codec.read(page.entries())));
            }
        }
        return new RecentOutcomes(entries, wholeAfter);
    }

    /** A segment's first pages, oldest first; none if it has expired or been replaced. */
    private static List<Page> pagesOf(Store store, long segment, long count) {
        String map = OutcomeLog.map(segment);
        List<byte[]> fields = load(store, map, List.of()).stream()
                .filter(field -> new ByteReader(field).unsigned() < count)
                .sorted(Comparator.comparingLong(field -> new ByteReader(field).unsigned()))
                .toList();
        List<byte[]> stored = fields.isEmpty() ? List.of() : load(store, map, fields);
        List<Page> pages = stored.stream()
                .map(Page::of)
                .filter(page -> page.segment() == segment)
                .toList();
        return pages.size() == fields.size() ? pages : List.of();
    }

    private static List<byte[]> load(Store store, String map, List<byte[]> fields) {
        return requireNonNull(store.load(Store.ANY_VERSION, List.of(new Store.Read(map, fields)))).get(0).stream()
                .filter(Objects::nonNull)
                .toList();
    }
}
