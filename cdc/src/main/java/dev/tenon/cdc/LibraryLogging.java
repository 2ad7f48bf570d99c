package dev.tenon.cdc;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Keeps Debezium and the drivers quiet, with Quarkus or without, but for the warnings that a user can act on. */
final class LibraryLogging extends Handler {
    /** Warnings that every healthy run gives, or about a failure that the reader reports itself. */
    private static final Pattern NOISE = Pattern.compile(
            "(?is).*(is deprecated|is already mapped|a valid topic name|Snapshot was (interrupted|not completed)"
                    + "|Unable to (un)?register|Unexpected error while attempting|Failed to (flush|commit)|Flush of the offsets"
                    + "|Cannot parse column default|Unexpected default value|Going to restart|Couldn't commit processed log"
                    + "|Exception while closing|has been interrupted|Streaming has already stopped"
                    + "|Primary keys are not defined|optionality could not be determined|Coordinator didn't stop"
                    + "|cannot load schema for table).*");

    private static final LibraryLogging HANDLER = new LibraryLogging();
    /** Held here, since a logger that nobody holds forgets its settings. */
    private static final List<Logger> LOGGERS = Stream.of(
                    "io.debezium", "org.apache.kafka.connect", "com.github.shyiko", "org.postgresql", "org.mariadb")
            .map(Logger::getLogger)
            .toList();

    private final Set<String> secrets = ConcurrentHashMap.newKeySet();
    private volatile Consumer<String> warn = message -> {};
    private volatile String last = "";

    private LibraryLogging() {}

    static synchronized void quiet() {
        for (Logger logger : LOGGERS) {
            logger.setLevel(Level.WARNING);
            logger.setUseParentHandlers(false);
            logger.removeHandler(HANDLER);
            logger.addHandler(HANDLER);
        }
    }

    static void forwardTo(Consumer<String> warn, Collection<String> secrets) {
        HANDLER.secrets.addAll(secrets);
        HANDLER.warn = warn;
        quiet();
    }

    /** Masks the secrets in text that comes from a library or a server. */
    static String masked(String text, Collection<String> secrets) {
        String masked = text;
        for (String secret : secrets) {
            masked = secret.isEmpty() ? masked : masked.replace(secret, "***");
        }
        return masked;
    }

    /** Forwards Debezium's warnings only. An error ends the connector, and the reader reports it once. */
    @Override
    public void publish(LogRecord record) {
        if (record.getLevel().intValue() != Level.WARNING.intValue()
                || !String.valueOf(record.getLoggerName()).startsWith("io.debezium")) {
            return;
        }
        String message = masked(new SimpleFormatter().formatMessage(record), secrets);
        if (!message.equals(last) && !NOISE.matcher(message).matches()) {
            last = message;
            warn.accept("Debezium: " + message);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
