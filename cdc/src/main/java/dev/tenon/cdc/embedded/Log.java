package dev.tenon.cdc.embedded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.cdc.Capture;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** One capture's dealings with its database's log, apart from reading it, which is Debezium's part. */
interface Log extends AutoCloseable {
    /** Connects. The trial is none, or what tells a trial's slot from the pipeline's own */
    static Log open(Capture capture, String trial) {
        Sql sql = Sql.connect(capture.address(), capture.options());
        return capture.address().isPostgres() ? new PostgresLog(sql, capture, trial) : new MySqlLog(sql, capture);
    }

    /** What is not set up, each with the statement that fixes it. */
    List<String> problems();

    /** Why the log cannot be read on from the stored offset, which is a missing node if none was stored yet. */
    Optional<String> gap(Supplier<JsonNode> stored);

    /** What only a state that has begun to read leaves in the database, if it is there. */
    Optional<String> traceOfState();

    /**
     * Makes what the reading needs.
     *
     * @param isOurs whether this state has started before, so that whoever still reads its slot is stale
     * @param afresh for a snapshot
     */
    void prepare(boolean isOurs, boolean afresh);

    /** For Debezium. */
    Map<String, String> settings();

    /** Writes a heartbeat to the log. */
    void beat();

    /** Empty where there is no slot. */
    OptionalLong slotLagBytes();

    List<String> leftovers();

    /** Removes the leftovers. A trial does so even while it is still connected. */
    void remove();

    /** The statements that do what {@link #remove} does. */
    String removal();

    @Override
    void close();

    /** A pattern of Debezium's that matches this text alone, and holds no comma. */
    static String exactly(String text) {
        return text.chars()
                .mapToObj(c -> c < 128 && Character.isLetterOrDigit(c) ? Character.toString(c) : "\\u%04x".formatted(c))
                .collect(Collectors.joining());
    }
}
