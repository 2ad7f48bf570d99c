package dev.tenon.cdc;

import dev.tenon.core.spec.Feed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings of a Debezium connector: Tenon's defaults, then the feeds' options, then what Tenon must decide. */
final class ConnectorSettings {
    static final String TOPIC_PREFIX = "tenon";

    private ConnectorSettings() {}

    /**
     * Returns the settings for reading the log or a snapshot of either kind of database.
     *
     * @param tables the qualified names of the tables to read
     * @param columns the patterns of the columns to read, unless an option says which; empty for all
     */
    static Map<String, String> of(
            Capture capture, Map<String, String> defaults, Stream<String> tables, String columns) {
        Map<String, String> settings = new HashMap<>(defaults);
        settings.put("poll.interval.ms", "10");
        settings.put("executor.shutdown.timeout.ms", "1000");
        settings.put("max.queue.size.in.bytes", String.valueOf(32 << 20));
        settings.put("decimal.handling.mode", "string");
        settings.put("skipped.operations", "none");
        settings.put("extended.headers.enabled", "false");
        // By default, a value that Debezium cannot convert becomes NULL.
        settings.put("event.converting.failure.handling.mode", "fail");
        if (!columns.isEmpty() && !capture.options().containsKey("column.exclude.list")) {
            settings.put("column.include.list", columns);
        }
        SqlConnection.driverSettings(capture.address(), Map.of())
                .forEach((name, value) -> settings.put("database." + name, value));
        settings.putAll(capture.options());
        settings.put("name", capture.pipeline());
        settings.put("table.include.list", anyOf(tables));
        settings.put("topic.prefix", TOPIC_PREFIX);
        // Connectors whose metrics have the same names wait for each other.
        settings.put("custom.metric.tags", "run=" + UUID.randomUUID());
        settings.put("database.hostname", capture.address().host());
        settings.put("database.port", String.valueOf(capture.address().port()));
        settings.put("tombstones.on.delete", "false");
        // Tenon restarts the connector itself, from the stored offset, and has checked that the log has that offset.
        settings.put("errors.max.retries", "0");
        settings.put("internal.log.position.check.enable", "false");
        settings.put("snapshot.mode", "no_data");
        settings.remove("snapshot.include.collection.list");
        return settings;
    }

    /** Turns the settings into those of a snapshot, which is read in a transaction that Tenon has begun. */
    static Map<String, String> forSnapshot(Map<String, String> settings) {
        settings.put("snapshot.mode", "initial_only");
        settings.put("snapshot.locking.mode", "none");
        settings.put("snapshot.isolation.mode", "repeatable_read");
        settings.put("snapshot.max.threads", "1");
        // Debezium ends a snapshot with a heartbeat of its own.
        settings.put("heartbeat.interval.ms", "1000");
        return settings;
    }

    /** Returns a pattern that matches only this text. It has no comma, since commas separate Debezium's patterns. */
    static String exactly(String text) {
        return text.chars()
                .mapToObj(c -> c < 128 && Character.isLetterOrDigit(c) ? Character.toString(c) : "\\u%04x".formatted(c))
                .collect(Collectors.joining());
    }

    static String anyOf(Stream<String> texts) {
        return texts.map(ConnectorSettings::exactly).distinct().collect(Collectors.joining(","));
    }

    /** The columns that some feeds read, so that no other one needs a privilege or a conversion. */
    static String columns(List<Feed> feeds, Predicate<Feed> readsAll) {
        StringJoiner list = new StringJoiner(",");
        for (Feed feed : feeds) {
            Stream<String> columns = readsAll.test(feed)
                    ? Stream.of(".*")
                    : ColumnMapping.of(feed).stream().map(ColumnMapping::pattern);
            columns.forEach(column -> list.add(exactly(Capture.nameOf(feed) + ".") + column));
        }
        return list.toString();
    }
}
