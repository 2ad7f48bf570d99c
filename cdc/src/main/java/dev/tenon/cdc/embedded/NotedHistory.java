package dev.tenon.cdc.embedded;

import static java.util.Objects.requireNonNull;

import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Debezium's schema history, in a list that is committed with the next offset. It may run ahead of that offset, since
 * Debezium recovers only the records up to it.
 */
public final class NotedHistory extends AbstractSchemaHistory {
    static final String SETTING = "schema.history.internal.tenon.id";
    /** Debezium makes this class by name and can hand it only text, so it looks its list up. */
    private static final Map<String, List<String>> LISTS = new ConcurrentHashMap<>();

    static void register(String id, List<String> records) {
        LISTS.put(id, records);
    }

    static void forget(String id) {
        LISTS.remove(id);
    }

    @Override
    protected void storeRecord(HistoryRecord record) {
        try {
            records().add(DocumentWriter.defaultWriter().write(record.document()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> consumer) {
        try {
            for (String record : records()) {
                consumer.accept(new HistoryRecord(DocumentReader.defaultReader().read(record)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public boolean exists() {
        return !records().isEmpty();
    }

    @Override
    public boolean storageExists() {
        return true;
    }

    private List<String> records() {
        return requireNonNull(LISTS.get(config.getString(SETTING)), "the connector has been stopped");
    }
}
