package dev.tenon.formats.debezium;

import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.LogPosition;
import dev.tenon.core.table.TableChange;
import dev.tenon.core.value.Timestamps;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.FeedDecoder;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What Debezium says about where and when a change was made, in an event's {@code source} and in its envelope. */
record SourceBlock(
        Function<String, @Nullable String> fields, Function<String, @Nullable String> envelope, boolean isFlattened) {
    static final SourceBlock ABSENT = new SourceBlock(name -> null, name -> null, false);

    private static final Pattern WITH_POINT = Pattern.compile("-?\\d{1,19}\\.\\d{1,19}(?:[eE]\\+?\\d{1,2})?");

    /** In Debezium's CloudEvents format, {@code source.ts_ms} is the attribute {@code iodebeziumtsms}. */
    static SourceBlock ofAttributes(Function<String, @Nullable String> attributes) {
        return new SourceBlock(name -> attributes.apply("iodebezium" + name.replace("_", "")), name -> null, false);
    }

    /**
     * Reads the block from a flattened event. There {@code source.lsn} is {@code __source_lsn} or {@code __lsn}, but
     * {@code __ts_ms} belongs to the envelope.
     */
    static SourceBlock flattened(Function<String, @Nullable String> added) {
        Function<String, @Nullable String> envelope = name -> added.apply(FeedDecoder.ADDED_PREFIX + name);
        return new SourceBlock(
                name -> {
                    String text = envelope.apply("source_" + name);
                    return text != null || name.equals("ts_ms") ? text : envelope.apply(name);
                },
                envelope,
                true);
    }

    /** Returns a member's text, or null if it is absent, NULL or empty. */
    @Nullable
    String text(String name) {
        String text = fields.apply(name);
        return text == null || text.isEmpty() ? null : text;
    }

    OptionalLong number(String name) {
        return parse(text(name));
    }

    /** Whether a connector made the event, and not a person or an application that follows Debezium's format. */
    boolean isOfConnector() {
        return text("connector") != null
                || (isFlattened
                        && envelope.apply("ts_ms") != null
                        && LogPositions.of(this, true).isKnown());
    }

    boolean isOfPostgres() {
        String connector = text("connector");
        return connector == null ? isFlattened && text("lsn") != null : connector.startsWith("postgres");
    }

    /** Whether a flattened event says when or where it was made. */
    boolean hasTimeOrPosition() {
        return text("ts_ms") != null
                || envelope.apply("ts_ms") != null
                || text("snapshot") != null
                || LogPositions.of(this, false).isKnown();
    }

    ChangeSource read(String op) throws BadRow {
        boolean isRead = op.equals("r") || snapshot(op) != TableChange.Snapshot.NO || isIncremental();
        LogPosition position = LogPositions.of(this, isRead);
        OptionalLong logTime = micros(fields.apply("ts_ms"), "source.ts_ms");
        if (isRead && logTime.orElse(-1) == 0) { // old MySQL connectors do not date their snapshots
            logTime = OptionalLong.empty();
        } else if (logTime.isEmpty() && !position.isKnown()) {
            logTime = approximateTime();
        }
        return new ChangeSource(table(), position, logTime, isOfConnector() ? readTime() : OptionalLong.empty());
    }

    /** Returns the connector's processing time, as a fallback for a flattened event that lacks the database's time. */
    OptionalLong approximateTime() throws BadRow {
        return isFlattened ? micros(envelope.apply("ts_ms"), "__ts_ms") : OptionalLong.empty();
    }

    private OptionalLong readTime() {
        OptionalLong micros = parse(envelope.apply("ts_us"));
        OptionalLong millis = parse(envelope.apply("ts_ms"));
        long time = micros.orElse(TimeUnit.MILLISECONDS.toMicros(millis.orElse(0)));
        return time > 0 && Timestamps.inRange(time) ? OptionalLong.of(time) : OptionalLong.empty();
    }

    private static OptionalLong micros(@Nullable String text, String name) throws BadRow {
        if (text == null) {
            return OptionalLong.empty();
        }
        long micros = TimeUnit.MILLISECONDS.toMicros(parse(text).orElse(Long.MAX_VALUE));
        if (!Timestamps.inRange(micros)) {
            throw new BadRow(name + " is not a time in the years 0001 to 9999; give it in epoch milliseconds");
        }
        return OptionalLong.of(micros);
    }

    /**
     * Returns the row's place in a snapshot. The snapshot mark outranks the op, because old MySQL connectors give
     * snapshot rows the op {@code c}. An incremental snapshot's rows count as ordinary changes.
     */
    TableChange.Snapshot snapshot(String op) {
        return switch (mark()) {
            case "last", "last_in_data_collection" -> TableChange.Snapshot.LAST_ROW;
            case "first", "first_in_data_collection" -> TableChange.Snapshot.FIRST_ROW;
            case "true" -> TableChange.Snapshot.ROW;
            case "incremental" -> TableChange.Snapshot.NO;
            default -> op.equals("r") ? TableChange.Snapshot.UNMARKED : TableChange.Snapshot.NO;
        };
    }

    /** Whether the row is from an incremental snapshot, and so may be in the table already. */
    boolean isIncremental() {
        return mark().equals("incremental");
    }

    private String mark() {
        return Objects.requireNonNullElse(text("snapshot"), "").toLowerCase(Locale.ROOT);
    }

    /** The database table's full name, as far as the event gives it. */
    @Nullable
    String table() {
        String name = text("table");
        // Without the schema between them, the database's name would be mistaken for the schema's.
        boolean lacksSchema = isFlattened && text("schema") == null && (isOfPostgres() || text("change_lsn") != null);
        return name == null || lacksSchema
                ? name
                : Stream.of("db", "schema", "table")
                        .map(this::text)
                        .filter(Objects::nonNull)
                        .collect(Collectors.joining("."));
    }

    private static OptionalLong parse(@Nullable String text) {
        if (text == null) {
            return OptionalLong.empty();
        }
        try {
            // A tool that took the number through a double writes it as 100.0 or 1.7408196E12.
            boolean hasPoint = text.indexOf('.') > 0 && WITH_POINT.matcher(text).matches();
            return OptionalLong.of(hasPoint ? new BigDecimal(text).longValueExact() : Long.parseLong(text));
        } catch (NumberFormatException | ArithmeticException e) {
            return OptionalLong.empty();
        }
    }
}
