package dev.tenon.state.keyed;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.time.Times;
import dev.tenon.state.codec.ByteReader;
import dev.tenon.state.codec.ByteWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/**
 * The rows of one segment whose keys share a hash. Its stored head lists the chunks, with their times and matched
 * flags, and holds the newest chunk itself; so adding a row or marking one writes one small field.
 */
final class Bucket {

    /** Past this many chunks a key is hot, and passing over chunks by time beats scanning fingerprints. */
    private static final int MANY_CHUNKS = 64;

    final int number;
    final List<Chunk> chunks = new ArrayList<>();

    /** The {@link SegmentCache#epoch} at which the head was known to be current. */
    int epoch;

    boolean dirty;

    /** What {@link #weight} gave when it was last accounted for. */
    long accountedWeight;

    /** How many chunks are only in the store. */
    int absent;

    /** Once the bucket is swept to {@link #nextTimeFrom}, no kept row is earlier than this. */
    long nextTime = Times.BEGINNING;

    long nextTimeFrom = Times.BEGINNING;

    private int rows;

    /** The latest time of its chunks, and how far any chunk lies behind those before it. */
    private long maxTime = Times.BEGINNING;

    private long disorder;
    private final KeyFingerprints fingerprints = new KeyFingerprints();

    Bucket(int number) {
        this.number = number;
    }

    Chunk append(ByteWriter row, char fingerprint, long time) {
        Chunk tail = chunks.isEmpty() ? null : chunks.get(chunks.size() - 1);
        if (tail != null && !tail.sealed && tail.rows == Chunk.MAX_ROWS) {
            tail.seal();
        }
        if (tail == null || tail.sealed) {
            tail = new Chunk(rows);
            tail.indexed = true;
            tail.earlierMaxTime = maxTime;
            chunks.add(tail);
        }
        fingerprints.note(rows++, fingerprint, tail.size);
        tail.append(row, time);
        noteTimes(tail);
        nextTime = Math.min(nextTime, time);
        return tail;
    }

    /** Adds the indexed chunks that hold this fingerprint and may hold a time in the span. */
    void chunksWith(char fingerprint, long from, long to, List<Chunk> found) {
        if (!fingerprints.mayHave(fingerprint) || chunks.isEmpty()) {
            return;
        }
        if (chunks.size() > MANY_CHUNKS) {
            for (Chunk chunk : near(from, to)) {
                if (chunk.overlaps(from, to)
                        && fingerprints.next(fingerprint, chunk.first, chunk.first + chunk.rows) >= 0) {
                    found.add(chunk);
                }
            }
            return;
        }
        int ordinal = fingerprints.next(fingerprint, chunks.get(0).first, rows);
        while (ordinal >= 0) {
            Chunk chunk = chunkAtOrBefore(ordinal);
            if (ordinal < chunk.first + chunk.rows && chunk.overlaps(from, to)) {
                found.add(chunk);
            }
            ordinal = fingerprints.next(fingerprint, Math.max(ordinal + 1, chunk.first + chunk.rows), rows);
        }
    }

    /** Rows ever added, of all its keys. */
    int rows() {
        return rows;
    }

    /** One bit for each row of an indexed chunk that has this fingerprint. */
    long rowsWith(char fingerprint, Chunk chunk) {
        long found = 0;
        int end = chunk.first + chunk.rows;
        for (int at = fingerprints.next(fingerprint, chunk.first, end);
                at >= 0;
                at = fingerprints.next(fingerprint, at + 1, end)) {
            found |= 1L << (at - chunk.first);
        }
        return found;
    }

    /** See {@link KeyFingerprints#placeOf}. */
    int placeOf(Chunk chunk, int index) {
        return fingerprints.placeOf(chunk.first + index);
    }

    /** Returns a range that includes all chunks with a time in the span. It is short if rows came roughly in order. */
    List<Chunk> near(long from, long to) {
        int first = Math.max(0, firstWithEarlierRowFrom(from) - 1);
        int end = to >= Times.END - disorder ? chunks.size() : firstWithEarlierRowFrom(to + disorder + 1);
        return chunks.subList(first, Math.max(first, end));
    }

    private int firstWithEarlierRowFrom(long time) {
        return firstWhere(chunks, chunk -> chunk.earlierMaxTime >= time);
    }

    /** Searches for the first chunk that passes a test which all later ones pass too. */
    static int firstWhere(List<Chunk> chunks, Predicate<Chunk> test) {
        int low = 0;
        int high = chunks.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.test(chunks.get(middle))) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    private void noteTimes(Chunk last) {
        maxTime = Math.max(maxTime, last.maxTime);
        if (last.earlierMaxTime > last.minTime) {
            disorder = Math.max(disorder, last.earlierMaxTime - last.minTime);
        }
    }

    /** Gives a chunk the bytes that were fetched from the store, and indexes its rows. */
    void fill(Chunk chunk, byte[] bytes) {
        chunk.bytes = bytes;
        absent--;
        if (!chunk.indexed) {
            for (Chunk.Cursor cursor = new Chunk.Cursor(chunk); cursor.next(); ) {
                fingerprints.note(chunk.first + cursor.index, cursor.fingerprint, cursor.place);
            }
            chunk.indexed = true;
        }
    }

    /** Frees the bytes of stored chunks. It keeps the fingerprints, which tell when a chunk is worth fetching again. */
    void forgetBytes() {
        for (Chunk chunk : chunks) {
            if (chunk.stored && chunk.bytes != null) {
                chunk.bytes = null;
                absent++;
            }
        }
    }

    long weight() {
        long weight = 192 + fingerprints.weight();
        for (Chunk chunk : chunks) {
            weight += 80 + (chunk.bytes == null ? 0 : chunk.bytes.length);
        }
        return weight;
    }

    static byte[] headField(int bucket) {
        return new ByteWriter(12).oneByte('h').unsigned(bucket).toArray();
    }

    byte[] fieldOf(Chunk chunk) {
        ByteWriter field = new ByteWriter(24).oneByte('c');
        return field.unsigned(number).unsigned(chunk.first).toArray();
    }

    /** Adds the head, and the chunks that are not stored yet, each as a field and its value. */
    void write(long baseTime, int sealBytes, ByteWriter head, List<byte[]> fieldsAndValues) {
        head.clear().unsigned(rows).unsigned(chunks.size());
        for (Chunk chunk : chunks) {
            if (!chunk.sealed && chunk.size >= sealBytes) {
                chunk.seal();
            }
            head.unsigned(chunk.first).unsigned(chunk.rows).unsigned(chunk.size);
            head.signed(chunk.minTime - baseTime).unsigned(chunk.maxTime - chunk.minTime);
            head.unsigned(chunk.matched).flag(chunk.sealed);
            if (!chunk.sealed) {
                head.raw(requireNonNull(chunk.bytes), 0, chunk.size);
            } else if (!chunk.stored) {
                Collections.addAll(fieldsAndValues, fieldOf(chunk), requireNonNull(chunk.bytes));
                chunk.stored = true;
            }
        }
        Collections.addAll(fieldsAndValues, headField(number), head.toArray());
    }

    /** Decodes the stored head, and keeps the cached sealed chunks that it still lists. */
    void read(long baseTime, byte[] head) {
        List<Chunk> known = List.copyOf(chunks);
        int knownAt = 0;
        chunks.clear();
        absent = 0;
        maxTime = Times.BEGINNING;
        disorder = 0;
        nextTime = Times.BEGINNING;
        ByteReader in = new ByteReader(head);
        rows = in.count();
        fingerprints.ensureCapacity(rows);
        for (int left = in.count(); left > 0; left--) {
            int first = in.count();
            while (knownAt < known.size() && known.get(knownAt).first < first) {
                knownAt++;
            }
            boolean isKnown = knownAt < known.size() && known.get(knownAt).first == first && known.get(knownAt).sealed;
            Chunk chunk = isKnown ? known.get(knownAt) : new Chunk(first);
            chunk.rows = in.count();
            chunk.size = in.count();
            chunk.minTime = baseTime + in.signed();
            chunk.maxTime = chunk.minTime + in.unsigned();
            chunk.earlierMaxTime = maxTime;
            noteTimes(chunk);
            chunk.matched = in.unsigned();
            chunk.sealed = in.flag();
            chunk.stored = chunk.sealed;
            chunks.add(chunk);
            absent += chunk.bytes == null ? 1 : 0;
            if (!chunk.sealed) {
                fill(chunk, in.raw(chunk.size));
            }
        }
    }

    /** Finds a chunk by interpolation. Chunks are of similar size, so this touches fewer than a binary search would. */
    private Chunk chunkAtOrBefore(int ordinal) {
        int first = chunks.get(0).first;
        int at = (int) ((long) (ordinal - first) * chunks.size() / (rows - first));
        Chunk chunk = chunks.get(at);
        while (chunk.first > ordinal) {
            chunk = chunks.get(--at);
        }
        while (ordinal >= chunk.first + chunk.rows && at + 1 < chunks.size() && chunks.get(at + 1).first <= ordinal) {
            chunk = chunks.get(++at);
        }
        return chunk;
    }
}
