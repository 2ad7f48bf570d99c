package dev.tenon.tools.wiring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** Tokens and certificates that Kubernetes puts in a pod. It replaces them as they rotate, so read them at each use. */
public final class MountedFiles {
    /** Holds {@code token} and {@code ca.crt}, for the API server. */
    public static final String SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
    /** Holds {@code token} or {@code namespace}, for the Broker at {@code TENON_BROKER}. */
    public static final String BROKER = "/var/run/secrets/tenon";

    private MountedFiles() {}

    /** Returns the file's text, or empty if it is missing or blank. */
    public static Optional<String> text(Path file) {
        try {
            return file.toFile().isFile()
                    ? Optional.of(Files.readString(file, ISO_8859_1).strip()).filter(text -> !text.isEmpty())
                    : Optional.empty();
        } catch (NoSuchFileException beingReplaced) {
            return Optional.empty();
        } catch (IOException unreadable) {
            throw new UncheckedIOException(file + " cannot be read; let the container's user read it", unreadable);
        }
    }

    /** The value of an {@code Authorization} header, if the file holds a token. */
    public static Optional<String> bearer(Path file) {
        return text(file).map(token -> {
            // The HTTP client would refuse it too, but its message might quote the token.
            if (!token.chars().allMatch(character -> character > ' ' && character < 0x7f)) {
                throw new IllegalStateException(file + " does not hold a token");
            }
            return "Bearer " + token;
        });
    }
}
