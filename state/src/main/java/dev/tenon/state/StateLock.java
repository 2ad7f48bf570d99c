package dev.tenon.state;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.StandardOpenOption;
import java.util.Optional;

/** The two locks on one pipeline's state. They are OS file locks, so they are released however the process ends. */
final class StateLock implements Closeable {
    // The locked bytes lie beyond the file's text, because some systems hide a locked range from other processes.
    private static final long RUNNING = 100;
    private static final long FILE_IN_USE = 101;

    private final FileChannel channel;

    StateLock(StateFolder folder) throws IOException {
        channel = FileChannel.open(
                folder.lock(), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    /** Tries to take the lock for running the pipeline, and records this process's id. */
    boolean tryToRun() throws IOException {
        if (!tryLock(RUNNING)) {
            return false;
        }
        try {
            channel.write(
                    ByteBuffer.wrap(
                            String.format("%-20s", ProcessHandle.current().pid())
                                    .getBytes(US_ASCII)),
                    0);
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
        try {
            channel.close();
        } catch (IOException failure) {
            // The locks end with the process at the latest.
        }
    }
}
