package dev.tenon.tools.cli;

import static java.util.Objects.requireNonNull;

import dev.tenon.connectors.file.FileError;
import dev.tenon.engine.connector.CodecLibraries;
import dev.tenon.engine.connector.ConnectorError;
import dev.tenon.sql.PipelineError;
import dev.tenon.state.Refusal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Locale;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Puts what was thrown into words for the user. {@code TENON_DEBUG} adds the stack trace. */
public final class Errors {
    private Errors() {}

    /** Prints the message and returns the exit status. */
    static int report(Throwable thrown, Terminal terminal) {
        Throwable cause = unwrap(thrown);
        if (isClosedPipe(cause)) {
            return 0;
        }
        if (cause instanceof PipelineError) {
            // The message starts with FILE:LINE:COLUMN, where editors look for it, so it gets no prefix.
            terminal.err().println(Secrets.mask(String.valueOf(cause.getMessage())));
            return Failure.WRONG_CALL;
        }
        terminal.say(describe(cause));
        if (terminal.variable("TENON_DEBUG").isPresent()) {
            StringWriter trace = new StringWriter();
            thrown.printStackTrace(new PrintWriter(trace));
            terminal.err().print(Secrets.mask(trace.toString()));
        }
        return cause instanceof Failure failure
                ? failure.exitStatus()
                : cause instanceof ConnectorError.BadAddress ? Failure.WRONG_CALL : Failure.FAILED;
    }

    /** Returns the cause inside a future's wrapper exceptions. Ends the process if the heap is full. */
    public static Throwable unwrap(Throwable thrown) {
        // Every failure that is reported or retried passes here, so this is the place to notice a full heap.
        OutOfMemory.exitIfCauseOf(thrown);
        boolean wrapper = thrown instanceof CompletionException || thrown instanceof ExecutionException;
        Throwable cause = thrown.getCause();
        return wrapper && cause != null ? unwrap(cause) : thrown;
    }

    /** Whether the reader of standard output has gone, as {@code head} does when it has enough. */
    public static boolean isClosedPipe(Throwable thrown) {
        String message = String.valueOf(thrown.getMessage()).toLowerCase(Locale.ROOT);
        return (thrown instanceof FileError || thrown instanceof UncheckedIOException)
                && message.contains("standard output")
                && message.contains("broken pipe");
    }

    /** Returns a message for the user, with any password masked. */
    public static String describe(Throwable thrown) {
        return Secrets.mask(words(unwrap(thrown)));
    }

    private static String words(Throwable cause) {
        if (cause instanceof NoSuchFileException missing) {
            return missing.getFile() + ": there is no such file or directory";
        } else if (cause instanceof AccessDeniedException denied) {
            return denied.getFile() + ": permission denied";
        } else if (cause instanceof UncheckedIOException unchecked
                && String.valueOf(unchecked.getCause()).equals(unchecked.getMessage())) {
            return words(requireNonNull(unchecked.getCause()));
        } else if (cause instanceof Failure
                || cause instanceof ConnectorError
                || cause instanceof Refusal
                || cause instanceof IOException
                || cause instanceof UncheckedIOException) {
            return String.valueOf(cause.getMessage());
        } else if (cause instanceof OutOfMemoryError) {
            return OutOfMemory.advice();
        }
        return CodecLibraries.whyNotLoaded(cause)
                .orElseGet(() -> "a fault in Tenon itself: " + cause
                        + "\n  please report it; TENON_DEBUG=1 shows where it happened");
    }
}
