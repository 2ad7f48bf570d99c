package dev.tenon.state;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import org.h2.mvstore.DataUtils;
import org.h2.mvstore.MVStoreException;

/** The files of one pipeline's state, in its folder under {@code root}, and what to tell the user when they fail. */
record StateFolder(Path root, String pipeline) {
    Path path() {
        return root.resolve(pipeline);
    }

    Path data() {
        return path().resolve("data");
    }

    /** Holds the last version of the data that was synced. */
    Path synced() {
        return path().resolve("synced");
    }

    Path lock() {
        return path().resolve("lock");
    }

    Path socket() {
        return path().resolve("socket");
    }

    /** Whether state may exist. It is also true if this user may not look, so that the denial gets reported. */
    boolean mayHaveState() {
        return Files.isDirectory(path()) && !(Files.notExists(data()) && Files.notExists(synced()));
    }

    /** Creates the folder with access for its owner only, which also protects the socket. */
    void create() throws IOException {
        if (Files.isDirectory(path())) {
            return;
        }
        Files.createDirectories(root);
        if (root.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createDirectories(
                    path(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } else {
            Files.createDirectories(path());
        }
        Files.writeString(path().resolve(".gitignore"), "*\n");
    }

    /**
     * Removes the emptied folder of a state that no other process knows, such as a rehearsal's, whose name has a dot. A
     * pipeline's own folder stays, since another process may be waiting for its lock.
     */
    void removeIfScratch() {
        if (!pipeline.contains(".") || mayHaveState()) {
            return;
        }
        try {
            for (Path file : List.of(lock(), path().resolve(".gitignore"), path())) {
                Files.deleteIfExists(file);
            }
        } catch (IOException failure) {
            // The folder holds no state, so leaving it behind is harmless.
        }
    }

    Refusal unusable(IOException failure) {
        return Refusal.stopped(
                "cannot keep the state of %s in %s: %s\n  name a folder that this user can write with --state DIR, or a Redis with --redis URL\n  or, to hold state in the process and lose it at the end, add --ephemeral"
                        .formatted(pipeline, root, wordsOf(failure)));
    }

    Refusal unreadable(IOException failure) {
        return Refusal.stopped(
                "cannot open the state of %s in %s: %s\n  run this as the user that runs the pipeline, or name its folder with --state DIR"
                        .formatted(pipeline, root, wordsOf(failure)));
    }

    Refusal damaged(String how) {
        return Refusal.stopped(
                "the state of %s in %s is damaged: %s\n  put back a copy of the whole folder %s that was taken while the pipeline was stopped\n  or, to start afresh, remove that folder"
                        .formatted(pipeline, root, how, path()));
    }

    /** Turns a failure to read or write the open file into the exception that the user sees. */
    RuntimeException explain(Exception failure) {
        if (failure instanceof MVStoreException store && isDamage(store)) {
            return damaged(String.valueOf(failure.getMessage()));
        } else if (failure instanceof MVStoreException || failure instanceof IOException) {
            return new Refusal(
                    Refusal.Reason.STATE_UNREACHABLE,
                    "the disk does not take the state of %s in %s (%s); all that was acknowledged is kept, and it goes on by itself once the disk has room and works"
                            .formatted(pipeline, root, wordsOf(failure)));
        }
        return (RuntimeException) failure;
    }

    private static boolean isDamage(MVStoreException failure) {
        int code = failure.getErrorCode();
        return code == DataUtils.ERROR_FILE_CORRUPT
                || code == DataUtils.ERROR_CHUNK_NOT_FOUND
                || code == DataUtils.ERROR_UNSUPPORTED_FORMAT
                || failure.getCause() instanceof EOFException;
    }

    private static String wordsOf(Throwable failure) {
        if (failure.getCause() != null) {
            return wordsOf(failure.getCause());
        } else if (failure instanceof AccessDeniedException) {
            return "permission denied";
        } else if (failure instanceof FileAlreadyExistsException inTheWay) {
            return inTheWay.getFile() + " is not a folder";
        } else if (failure instanceof FileSystemException file) {
            return Objects.requireNonNullElse(file.getReason(), "cannot make " + file.getFile());
        }
        return String.valueOf(failure.getMessage());
    }
}
