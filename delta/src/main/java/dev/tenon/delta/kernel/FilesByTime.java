package dev.tenon.delta.kernel;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.time.Times;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import dev.tenon.engine.decode.RowDecoder;
import dev.tenon.engine.decode.TypedRecord;
import io.delta.kernel.Snapshot;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A first pass over the times in a version's files. It puts the files in the order of their earliest rows, and knows for
 * any point how early a row may still come, so that the watermark can move during a large version and make no row late.
 */
final class FilesByTime {
    private static final int BLOCK_ROWS = 256;

    /** Rows that follow each other, and the earliest time among them. */
    private record Block(int rows, long earliest) {}

    private record ScannedFile(DataFile file, List<Block> blocks, long earliest) {}

    private final List<DataFile> files = new ArrayList<>();
    /** By a block's first row, the earliest time in it or after it. */
    private final NavigableMap<Long, Long> earliestFrom = new TreeMap<>();

    FilesByTime(TableDirectory table, Snapshot schema, Source source, List<DataFile> unordered) throws IOException {
        int position = source.time().orElseThrow();
        Schema all = source.schema();
        Column time = all.columns().get(position);
        boolean isComputed = time.reads() instanceof Column.Computed;
        Schema needed = isComputed ? all : new Schema(List.of(time), all.timezone(), all.nulls());
        DataFileReader rows = DataFileReader.of(table, schema, needed);
        RowDecoder decoder = new RowDecoder(needed);
        List<ScannedFile> scanned = new ArrayList<>();
        for (DataFile file : unordered) {
            try (CloseableIterator<TypedRecord> each = rows.records(List.of(file))) {
                scanned.add(scan(file, each.map(record -> timeOf(decoder, record, isComputed ? position : 0))));
            }
        }
        scanned.sort(Comparator.comparingLong(ScannedFile::earliest));
        long row = 0;
        for (ScannedFile file : scanned) {
            files.add(file.file());
            for (Block block : file.blocks()) {
                earliestFrom.put(row, block.earliest());
                row += block.rows();
            }
        }
        long earliest = Times.END;
        for (Map.Entry<Long, Long> block : earliestFrom.descendingMap().entrySet()) {
            earliest = Math.min(earliest, block.getValue());
            block.setValue(earliest);
        }
    }

    private static ScannedFile scan(DataFile file, Iterator<Long> times) {
        List<Block> blocks = new ArrayList<>();
        while (times.hasNext()) {
            int rows = 0;
            long earliest = Times.END;
            for (; rows < BLOCK_ROWS && times.hasNext(); rows++) {
                earliest = Math.min(earliest, times.next());
            }
            blocks.add(new Block(rows, earliest));
        }
        return new ScannedFile(
                file, blocks, blocks.stream().mapToLong(Block::earliest).min().orElse(Times.END));
    }

    private static long timeOf(RowDecoder decoder, TypedRecord record, int position) {
        try {
            return decoder.decode(record, FeedDecoder.NO_ATTRIBUTES)[position] instanceof Long time ? time : Times.END;
        } catch (BadRow rejectedLater) {
            return Times.END;
        }
    }

    List<DataFile> files() {
        return files;
    }

    /** Returns a lower bound on the times of this row and all later ones. */
    long earliestFrom(long row) {
        Map.Entry<Long, Long> block = earliestFrom.floorEntry(row);
        return block == null ? Times.END : block.getValue();
    }
}
