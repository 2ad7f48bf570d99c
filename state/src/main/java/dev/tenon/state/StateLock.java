package dev.tenon.state;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The two locks on one pipeline's state. They are OS file locks, so they are released however the process ends. */
final class StateLock implements Closeable {
    // The locked bytes lie beyond the file's text, because some systems hide a locked range from other processes.
    private static final long RUNNING = 100;
    private static final long FILE_IN_USE = 101;

    private final FileChannel channel;

    interface Attempt {
        boolean take(StateLock lock) throws IOException;
    }

    private StateLock(StateFolder folder) throws IOException {
        folder.create();
        channel = FileChannel.open(
                folder.lock(), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Opens the lock file, and creates its folder if need be. Returns null if the attempt does not get its lock. */
    static @Nullable StateLock open(StateFolder folder, Attempt attempt) throws IOException {
        StateLock lock = new StateLock(folder);
        boolean isTaken = false;
        try {
            isTaken = attempt.take(lock);
            return isTaken ? lock : null;
        } finally {
            if (!isTaken) {
                lock.close();
            }
        }
    }

    /** Tries to take the lock for running the pipeline, and records this process's id. */
    boolean tryToRun() throws IOException {
        if (!tryLock(RUNNING)) {
            return false;
        }
        try {
            channel.write(
                    US_ASCII.encode("%-20s".formatted(ProcessHandle.current().pid())), 0);
        } catch (IOException diskFull) {
            // The process id is used only in an error message.
        }
        return true;
    }

    /** The id of the process that last ran the pipeline. */
    Optional<String> runner() throws IOException {
        ByteBuffer text = ByteBuffer.allocate(20);
        channel.read(text, 0);
        return Optional.of(new String(text.array(), US_ASCII).trim()).filter(id -> id.matches("\\d+"));
    }

    /** Tries to take the lock for opening the file. Commands such as {@code status} also take it while nothing runs. */
    boolean tryToUseFile() throws IOException {
        return tryLock(FILE_IN_USE);
    }

    private boolean tryLock(long position) throws IOException {
        try {
            return channel.tryLock(position, 1, false) != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    @Override
    public void close() {
        StateSocket.close(channel);
    }
}
