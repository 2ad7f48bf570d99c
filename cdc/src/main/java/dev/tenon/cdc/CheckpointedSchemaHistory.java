package dev.tenon.cdc;

import dev.tenon.core.table.LogPosition;
import io.debezium.config.Configuration;
import io.debezium.document.Document;
import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.Tables;
import io.debezium.relational.ddl.DdlParser;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import io.debezium.relational.history.HistoryRecordComparator;
import io.debezium.relational.history.SchemaHistoryListener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Debezium's schema history, kept in the source checkpoint: the definitions of MySQL's tables at a snapshot, and the
 * DDL since. It is stored only up to the offset at which reading resumes, so all of it is recovered.
 */
public final class CheckpointedSchemaHistory extends AbstractSchemaHistory {
    static final String SETTING = "schema.history.internal.tenon.id";
    /** The histories by id. Debezium creates this class by name and can pass it only strings, such as the id. */
    private static final Map<String, Registered> LISTS = new ConcurrentHashMap<>();

    private record Registered(List<String> records, List<String> atStart) {}

    /** Registers a history. The record {@code last} is recovered after the others, but is not stored. */
    static void register(String id, List<String> records, String last) {
        List<String> atStart = Stream.concat(records.stream(), Stream.of(last)).toList();
        LISTS.put(id, new Registered(records, atStart));
    }

    static void forget(String id) {
        LISTS.remove(id);
    }

    /** The record of a statement that was run in a database before the log is read. */
    static String recordOf(String database, String ddl) {
        return text(new HistoryRecord(
                Map.of("server", ConnectorSettings.TOPIC_PREFIX), Map.of(), database, null, ddl, null, Instant.EPOCH));
    }

    /** Returns the records without the trailing ones whose statements come after a position. */
    static List<String> upTo(List<String> records, LogPosition position) {
        int end = records.size();
        while (end > 0 && positionOf(records.get(end - 1)).compareTo(position) > 0) {
            end--;
        }
        return List.copyOf(records.subList(0, end));
    }

    private static LogPosition positionOf(String record) {
        Document position = parsed(record).document().getDocument(HistoryRecord.Fields.POSITION);
        return position.has("file")
                ? new LogPosition(
                        BinlogTap.fileNumber(position.getString("file")),
                        position.getNumber("pos").longValue(),
                        0)
                : LogPosition.UNKNOWN;
    }

    private static String text(HistoryRecord record) {
        try {
            return DocumentWriter.defaultWriter().write(record.document());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static HistoryRecord parsed(String record) {
        try {
            return new HistoryRecord(DocumentReader.defaultReader().read(record));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void configure(
            Configuration config,
            HistoryRecordComparator byPosition,
            SchemaHistoryListener listener,
            boolean useCatalogBeforeSchema) {
        HistoryRecordComparator all = new HistoryRecordComparator() {
            @Override
            public boolean isAtOrBefore(HistoryRecord record, HistoryRecord place) {
                return true;
            }
        };
        super.configure(config, all, listener, useCatalogBeforeSchema);
    }

    @Override
    public void recover(Map<Map<String, ?>, Map<String, ?>> offsets, Tables tables, DdlParser parser)
            throws InterruptedException {
        super.recover(offsets, tables, MySqlDdl.before(parser));
    }

    @Override
    protected void storeRecord(HistoryRecord record) {
        registered().records().add(text(record));
    }

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> consumer) {
        registered().atStart().forEach(record -> consumer.accept(parsed(record)));
    }

    @Override
    public boolean exists() {
        return !registered().atStart().isEmpty();
    }

    @Override
    public boolean storageExists() {
        return true;
    }

    private Registered registered() {
        // A snapshot's connector, or a stopped one, has no registered history and gets a throwaway one.
        return LISTS.getOrDefault(config.getString(SETTING, ""), new Registered(new ArrayList<>(), List.of()));
    }
}
