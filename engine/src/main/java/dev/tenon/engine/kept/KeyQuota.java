package dev.tenon.engine.kept;

import dev.tenon.engine.Refusal;
import dev.tenon.engine.header.Generation;
import dev.tenon.join.spec.Limit;
import dev.tenon.join.step.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Bounds the rows that one key has in a buffer, since all of them can come out in one commit. Nothing is stored for it:
 * a key is counted only once its buffer is that large and its newest bucket is crowded.
 */
final class KeyQuota {
    /** A bucket with less than this part of the limit is not looked into, so a key can pass the limit by that much. */
    private static final int CROWDED_PART = 64;

    private static final int SHOWN_CHARACTERS = 100;

    private final List<GenerationCopy> copies;
    private final Map<Long, Long> roomByDigest = new HashMap<>();
    private long bufferRows;

    KeyQuota(List<GenerationCopy> copies) {
        this.copies = copies;
    }

    /** Starts a transaction. */
    void begin(long keptRows) {
        bufferRows = keptRows;
        roomByDigest.clear();
    }

    /** Takes room for one row, or refuses. */
    void take(Transaction transaction, Key key, boolean matchEndsRow) {
        long limit = transaction.tuning().maxKeyRows();
        if (bufferRows++ < limit || !transaction.isRefusable()) {
            return;
        }
        long digest = key.digest();
        if (bucketOf(copies.get(copies.size() - 1), digest).rows() < limit / CROWDED_PART) {
            return;
        }
        long room = roomByDigest.getOrDefault(digest, 0L);
        if (room <= 0) {
            room = limit - rowsOfBuckets(transaction, digest);
        }
        if (room <= 0) {
            room = limit - rowsOfKey(transaction, digest, matchEndsRow);
        }
        if (room <= 0) {
            throw Refusal.overLimit(
                    "a join already keeps %d rows with the key %s; if that key stands for \"unknown\", make it NULL, or else tighten the join's bound or raise %s"
                            .formatted(limit, show(key), Limit.KEY_ROWS.variable()));
        }
        roomByDigest.put(digest, room - 1);
    }

    /** No fewer than the key has, from the heads alone. */
    private long rowsOfBuckets(Transaction transaction, long digest) {
        copies.forEach(copy -> copy.wantHead(copy.bucketOf(digest)));
        fetch(transaction);
        long rows = 0;
        for (GenerationCopy copy : copies) {
            for (Chunk chunk : bucketOf(copy, digest).chunks) {
                rows += chunk.rows;
            }
        }
        return rows;
    }

    private long rowsOfKey(Transaction transaction, long digest, boolean matchEndsRow) {
        for (GenerationCopy copy : copies) {
            Bucket bucket = bucketOf(copy, digest);
            for (Chunk chunk : bucket.chunks) {
                if (!chunk.indexed || chunk.minTime < copy.generation.sweptTo(bucket.number)) {
                    copy.wantChunk(transaction, bucket, chunk);
                }
            }
        }
        fetch(transaction);
        long rows = 0;
        for (GenerationCopy copy : copies) {
            Bucket bucket = bucketOf(copy, digest);
            for (Chunk chunk : bucket.chunks) {
                long gone = (matchEndsRow ? chunk.matched : 0) | sweptRows(copy.generation, bucket, chunk);
                rows += Long.bitCount(bucket.rowsWith(Prints.of(digest), chunk) & ~gone);
            }
        }
        return rows;
    }

    /** One bit for each row. */
    private static long sweptRows(Generation generation, Bucket bucket, Chunk chunk) {
        long sweptTo = generation.sweptTo(bucket.number);
        long swept = 0;
        if (chunk.minTime < sweptTo) {
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                swept |= cursor.time(generation.baseTime) < sweptTo ? 1L << cursor.index : 0;
            }
        }
        return swept;
    }

    private static Bucket bucketOf(GenerationCopy copy, long digest) {
        return copy.bucket(copy.bucketOf(digest));
    }

    private void fetch(Transaction transaction) {
        copies.forEach(copy -> copy.request(transaction));
        transaction.fetch();
    }

    private static String show(Key key) {
        String text = IntStream.range(0, key.size())
                .mapToObj(part -> String.valueOf(key.value(part)))
                .collect(Collectors.joining(", ", "(", ")"))
                .replaceAll("\\p{Cntrl}", "?");
        return text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
    }
}
