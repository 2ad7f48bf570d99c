package dev.tenon.tools.wiring;

import dev.tenon.tools.cli.Secrets;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;

/** Classifies and describes the failures of {@link Http} requests. */
public final class HttpFailures {
    private static final int DEEPEST = 16;

    private HttpFailures() {}

    public static boolean isHandshake(Throwable thrown) {
        return causes(thrown).stream().anyMatch(SSLHandshakeException.class::isInstance);
    }

    /** Whether it is certain that the request never left. */
    public static boolean wasNotSent(Throwable thrown) {
        return causes(thrown).stream()
                .anyMatch(cause -> cause instanceof ConnectException
                        || cause instanceof NoRouteToHostException
                        || cause instanceof UnknownHostException
                        || cause instanceof SSLHandshakeException
                        || cause instanceof UncheckedIOException);
    }

    /** Describes the failure for a log. For a TLS handshake, only the innermost cause says what is wrong. */
    public static String describe(Throwable thrown) {
        List<Throwable> causes = causes(thrown);
        return isHandshake(thrown)
                ? "the TLS handshake failed: " + message(causes.get(causes.size() - 1))
                : message(thrown instanceof CompletionException && causes.size() > 1 ? causes.get(1) : thrown);
    }

    private static String message(Throwable cause) {
        return Secrets.mask(
                Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()));
    }

    private static List<Throwable> causes(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST)
                .toList();
    }
}
