package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.table.LogPosition;
import dev.tenon.engine.connector.ExternalResource;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorTask;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;

/** Reads PostgreSQL's log through a publication and a replication slot. Heartbeats are logical messages. */
final class PostgresLog extends DatabaseLog {
    private static final String MESSAGE_PREFIX = "tenon";
    /** A database or role may be set to print values in ways that lose digits, or that the driver misreads. */
    private static final List<String> PINNED =
            List.of("bytea_output=hex", "IntervalStyle=postgres", "extra_float_digits=3");

    /**
     * Session settings. A heartbeat is sent only once it is on disk, and need not wait for a standby. The last setting
     * is made by a query, since older servers lack it.
     */
    private static final String SESSION =
            "SET search_path = pg_catalog; SET jit = off; SET synchronous_commit = local; SET lock_timeout = '5s'; SET "
                    + String.join("; SET ", PINNED)
                    + "; SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'";

    private final ReplicationSlot slot;
    private final PostgresCatalog catalog;

    PostgresLog(SqlConnection sql, Capture capture, String trial, RequiredColumns needs) {
        super(sql, capture, needs);
        sql.run(SESSION);
        this.slot = new ReplicationSlot(sql, capture, trial);
        this.catalog = new PostgresCatalog(sql, capture, needs, slot);
    }

    /** The number of a heartbeat; zero for one that has none, and empty for a change. */
    static OptionalLong heartbeatIn(Struct event) {
        if (!event.getString("op").equals("m")) {
            return OptionalLong.empty();
        }
        Object content = event.getStruct("message").get("content");
        String text = content instanceof ByteBuffer buffer
                ? UTF_8.decode(buffer.duplicate()).toString()
                : new String(content instanceof byte[] plain ? plain : decoded(String.valueOf(content)), UTF_8);
        return OptionalLong.of(text.matches("[0-7]?\\d{1,18}") ? Long.parseLong(text) : 0);
    }

    /** The option binary.handling.mode can turn a message's content into hex or base64. */
    private static byte[] decoded(String content) {
        try {
            return content.matches("(3\\d)*")
                    ? HexFormat.of().parseHex(content)
                    : Base64.getDecoder().decode(content);
        } catch (IllegalArgumentException ofAnotherSender) {
            return new byte[0];
        }
    }

    @Override
    public Inspection inspect() {
        return catalog.inspect();
    }

    @Override
    public String version() {
        return catalog.version();
    }

    @Override
    public Optional<String> gap(Supplier<CaptureCheckpoint> stored) {
        return slot.gap(stored).or(() -> {
            // The log is decoded with the catalog of its own time, where another publication may not have existed.
            CaptureCheckpoint progress = stored.get();
            boolean isOther = progress.logOffset().isPresent()
                    && !progress.publication().isEmpty()
                    && !progress.publication().equals(catalog.publication().oid());
            return isOther
                    ? Optional.of("the publication by which it was read has been dropped or replaced")
                    : Optional.empty();
        });
    }

    @Override
    public Optional<String> foreignSlotRemoval(CaptureCheckpoint progress) {
        return slot.isOfOtherState(progress) ? Optional.of(ReplicationSlot.removal(slot.name())) : Optional.empty();
    }

    @Override
    public void takeOver(CaptureCommitter commits) {
        slot.takeOver(commits);
        slot.orphanedTrials().forEach(this::removeTrial);
    }

    @Override
    public void withdraw() {
        catalog.withdraw();
    }

    @Override
    public boolean prepare(CaptureCommitter commits) {
        if (commits.progress().logOffset().isPresent()
                && commits.progress().publication().isEmpty()) {
            commits.saveCheckpoint(
                    CaptureCheckpoint.ofPublication(catalog.publication().oid()));
        }
        return catalog.publish();
    }

    @Override
    public boolean broughtRows(Feed feed, String member) {
        return catalog.broughtRows(feed, member);
    }

    @Override
    public DebeziumTask stream(
            LogOffset logOffset, CapturedFeeds captured, List<String> history, CaptureCommitter commits) {
        List<Feed> feeds = captured.followedFeeds();
        Stream<String> names =
                feeds.stream().map(Capture::nameOf).flatMap(name -> Stream.of(name, PgOutput.misdecoded(name)));
        Map<String, String> settings = settings(names, "", commits);
        settings.put("publication.name", catalog.publication().name());
        settings.put("publication.autocreate.mode", "disabled");
        settings.put("message.prefix.include.list", MESSAGE_PREFIX);
        settings.put("lsn.flush.mode", "connector");
        settings.put("slot.max.retries", "0");
        PostgresTask task = new PostgresTask(slot.beforeReading());
        DebeziumTask connector = new DebeziumTask(capture, task, logOffset.offset());
        Relations relations = new Relations(this, feeds, captured.followed());
        connector.onClose(relations::close);
        task.tap = decoder -> new PgOutputTap(decoder, relations, connector::announce);
        return connector.open(settings, PostgresConnectorConfig.ALL_FIELDS, slot::close);
    }

    SqlConnection connectForTap() {
        SqlConnection session =
                SqlConnection.connect(capture.address(), capture.options(), Map.of("binaryTransfer", "false"));
        session.run(SESSION + "; SET default_transaction_read_only = on");
        return session;
    }

    @Override
    public Snapshot snapshot(List<Feed> feeds, CaptureCommitter commits) {
        ReplicationSlot.Exported exported = slot.export(commits);
        long time = nowMicros();
        LogOffset logOffset =
                LogOffset.at(Map.of("lsn", exported.position()), new LogPosition(0, exported.position(), 0));
        Map<String, String> checkpoint =
                CaptureCheckpoint.ofPublication(catalog.publication().oid());
        if (feeds.isEmpty()) {
            slot.imported();
            return new Snapshot(logOffset, checkpoint, time, null, () -> false);
        }
        String columns = ConnectorSettings.columns(feeds, needs::readsAllInSnapshot);
        Map<String, String> settings =
                ConnectorSettings.forSnapshot(settings(feeds.stream().map(Capture::nameOf), columns, commits));
        DebeziumTask connector = new DebeziumTask(capture, new PostgresConnectorTask(), null);
        AtomicReference<String> backend = new AtomicReference<>("0");
        connector.open(settings, PostgresConnectorConfig.ALL_FIELDS, () -> {
            backend.set(connector.beginSnapshot(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                    "SET TRANSACTION SNAPSHOT '%s'".formatted(exported.snapshot()),
                    "SET LOCAL statement_timeout = 0",
                    "SET LOCAL idle_in_transaction_session_timeout = 0",
                    "SELECT pg_backend_pid()"));
            slot.imported();
        });
        String blocksOthers =
                "SELECT true FROM pg_locks WHERE NOT granted AND locktype = 'relation' AND ?::int = ANY (pg_blocking_pids(pid))";
        return new Snapshot(
                logOffset, checkpoint, time, connector, () -> sql.isTrue(blocksOthers, requireNonNull(backend.get())));
    }

    private Map<String, String> settings(Stream<String> tables, String columns, CaptureCommitter commits) {
        Map<String, String> defaults = Map.of("status.update.interval.ms", "1000", "interval.handling.mode", "string");
        Map<String, String> settings = ConnectorSettings.of(capture, defaults, tables, columns);
        settings.put("slot.name", slot.name());
        settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
        settings.put("database.dbname", capture.address().database());
        String session = sql.quote(ReplicationSlot.sessionName(commits.progress()));
        settings.put("database.initial.statements", "SET application_name = " + session);
        settings.put("plugin.name", "pgoutput");
        settings.put("include.unknown.datatypes", "true");
        String options = "-c idle_session_timeout=0 -c " + String.join(" -c ", PINNED);
        settings.merge("database.options", options, (theirs, ours) -> theirs + " " + ours);
        settings.merge("converters", "texts", (theirs, ours) -> theirs + "," + ours);
        settings.put("texts.type", PostgresValues.class.getName());
        return settings;
    }

    @Override
    public void writeHeartbeat(long number) {
        // Only a transactional message has a commit time of its own.
        sql.rows("SELECT pg_logical_emit_message(true, ?, ?::text)", MESSAGE_PREFIX, String.valueOf(number));
    }

    @Override
    public long nowMicros() {
        return Long.parseLong(sql.value("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::int8 * 1000"));
    }

    @Override
    public OptionalLong slotLagBytes() {
        return slot.lagBytes();
    }

    @Override
    public ExternalResource.Leftovers leftovers(CaptureCheckpoint progress) {
        List<String> own = new ArrayList<>();
        slot.madeBy(progress).ifPresent(made -> own.add("the replication slot " + made));
        boolean isOfOther = slot.isOfOtherState(progress);
        if (!isOfOther && owns(slot.ownName())) {
            own.add("the publication " + slot.ownName());
        }
        slot.orphanedTrials().forEach(name -> own.add("what the killed trial " + name + " has left"));
        return new ExternalResource.Leftovers(
                own, isOfOther ? List.of(removal(slot.name(), slot.ownName())) : List.of());
    }

    @Override
    public void remove(CaptureCheckpoint progress) {
        if (slot.isTrial()) {
            removeTrial(slot.name());
            return;
        }
        slot.madeBy(progress).ifPresent(slot::drop);
        if (!slot.isOfOtherState(progress)) {
            dropPublication(slot.ownName());
        }
        slot.orphanedTrials().forEach(this::removeTrial);
    }

    @Override
    public String removal(CaptureCheckpoint progress) {
        String publication = slot.isTrial() ? slot.name() : slot.ownName();
        return slot.exists() && !slot.isMadeBy(progress)
                ? "DROP PUBLICATION IF EXISTS %s;".formatted(publication)
                : removal(slot.name(), publication);
    }

    private static String removal(String slot, String publication) {
        return "%s DROP PUBLICATION IF EXISTS %s;".formatted(ReplicationSlot.removal(slot), publication);
    }

    private void removeTrial(String name) {
        slot.evictAndDrop(name);
        dropPublication(name);
    }

    private void dropPublication(String name) {
        if (owns(name)) {
            sql.run("DROP PUBLICATION IF EXISTS " + sql.quote(name));
        }
    }

    private boolean owns(String publication) {
        return sql.isTrue("SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = ?", publication);
    }

    @Override
    public void close() {
        slot.close();
        super.close();
    }
}
