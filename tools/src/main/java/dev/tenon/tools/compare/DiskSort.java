package dev.tenon.tools.compare;

import dev.tenon.tools.cli.VirtualMachine;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Sorts more entries than fit in memory, by unsigned key bytes. Its files are unlinked, and go with the process. */
public final class DiskSort implements AutoCloseable {
    private static final int ENTRY_OVERHEAD_BYTES = 64;
    private static final int MAX_RUNS = 128;
    private static final int BUFFER_BYTES = 1 << 15;
    private static final Comparator<Entry> ORDER = (one, other) -> Arrays.compareUnsigned(one.key(), other.key());

    /** A key and its value. Entries with equal keys come in no fixed order. */
    public record Entry(byte[] key, byte[] value) {}

    /** Gives entries in their order. */
    public interface Cursor {
        /** Returns the next entry, or null at the end. */
        @Nullable
        Entry next();
    }

    private record Run(FileChannel file, long entries) {}

    private record Head(Entry entry, Cursor rest) {}

    private final long maxHeldBytes;
    private final List<Entry> held = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private long heldBytes;

    public DiskSort(long maxHeldBytes) {
        this.maxHeldBytes = maxHeldBytes;
    }

    /** Creates a sort that shares a part of the heap equally with others, {@code sorts} in all. */
    public static DiskSort oneOf(int sorts) {
        return new DiskSort(Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 6) / sorts);
    }

    public void add(byte[] key, byte[] value) {
        held.add(new Entry(key, value));
        heldBytes += key.length + value.length + ENTRY_OVERHEAD_BYTES;
        if (heldBytes > maxHeldBytes) {
            boolean mergesAll = runs.size() >= MAX_RUNS;
            Run run = write(mergesAll ? sorted() : inMemory());
            if (mergesAll) {
                close();
            }
            runs.add(run);
            held.clear();
            heldBytes = 0;
        }
    }

    /** Returns a cursor over everything that was added. Any earlier cursor must no longer be used. */
    public Cursor sorted() {
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::entry, ORDER));
        runs.forEach(run -> offer(read(run), heads));
        offer(inMemory(), heads);
        return () -> {
            Head least = heads.poll();
            if (least == null) {
                return null;
            }
            offer(least.rest(), heads);
            return least.entry();
        };
    }

    private static void offer(Cursor cursor, PriorityQueue<Head> heads) {
        Entry entry = cursor.next();
        if (entry != null) {
            heads.add(new Head(entry, cursor));
        }
    }

    private Cursor inMemory() {
        held.sort(ORDER);
        Iterator<Entry> entries = held.iterator();
        return () -> entries.hasNext() ? entries.next() : null;
    }

    private static Run write(Cursor entries) {
        try {
            FileChannel file = FileChannel.open(
                    Files.createTempFile("tenon-sort", ""),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), BUFFER_BYTES));
            long count = 0;
            for (Entry entry = entries.next(); entry != null; entry = entries.next()) {
                for (byte[] part : List.of(entry.key(), entry.value())) {
                    out.writeInt(part.length);
                    out.write(part);
                }
                count++;
            }
            out.flush();
            return new Run(file, count);
        } catch (IOException e) {
            throw trouble(e);
        }
    }

    private static Cursor read(Run run) {
        DataInputStream in =
                new DataInputStream(new BufferedInputStream(Channels.newInputStream(run.file()), BUFFER_BYTES));
        AtomicLong taken = new AtomicLong();
        return () -> {
            try {
                if (taken.get() == 0) {
                    run.file().position(0);
                }
                return taken.getAndIncrement() < run.entries()
                        ? new Entry(in.readNBytes(in.readInt()), in.readNBytes(in.readInt()))
                        : null;
            } catch (IOException e) {
                throw trouble(e);
            }
        };
    }

    private static UncheckedIOException trouble(IOException cause) {
        return new UncheckedIOException(
                "cannot sort in %s: %s\n  make room there, or name another folder: %s"
                        .formatted(
                                System.getProperty("java.io.tmpdir"),
                                cause.getMessage(),
                                VirtualMachine.howToSet("-Djava.io.tmpdir=DIR")),
                cause);
    }

    @Override
    public void close() {
        try {
            for (Run run : runs) {
                run.file().close();
            }
            runs.clear();
        } catch (IOException e) {
            throw trouble(e);
        }
    }
}
