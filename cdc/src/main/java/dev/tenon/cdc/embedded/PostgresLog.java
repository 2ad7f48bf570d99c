package dev.tenon.cdc.embedded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tenon.cdc.Capture;
import dev.tenon.cdc.DatabaseError;
import dev.tenon.engine.Clock;
import dev.tenon.join.step.Digests;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A publication and a replication slot, with logical messages for heartbeats. */
final class PostgresLog implements Log {
    private static final String MESSAGE_PREFIX = "tenon";
    /** Leaves room for the rest of a name in PostgreSQL's 63 bytes. */
    private static final int PIPELINE_CHARS = 40;

    private static final int RELEASE_TRIES = 50;
    private static final long RELEASE_PAUSE_MICROS = 100_000;

    private final Sql sql;
    private final Capture capture;
    private final boolean isTrial;
    private final String ownName;
    private final String slot;
    private final String lastingPublication;

    PostgresLog(Sql sql, Capture capture, String trial) {
        this.sql = sql;
        this.capture = capture;
        this.isTrial = !trial.isEmpty();
        // Slots are named across a server's databases, so the name has a digest of the database's.
        String pipeline = capture.pipeline().replace('-', '_');
        this.ownName = "tenon_%s_%06x"
                .formatted(
                        pipeline.substring(0, Math.min(pipeline.length(), PIPELINE_CHARS)),
                        Digests.of(capture.pipeline() + " " + capture.name()) & 0xffffff);
        this.slot = isTrial ? ownName + "_t" + trial : capture.options().getOrDefault("slot.name", ownName);
        this.lastingPublication = capture.options().getOrDefault("publication.name", ownName);
    }

    @Override
    public List<String> problems() {
        return new PostgresSetup(sql, capture, lastingPublication).problems(slot);
    }

    @Override
    public Optional<String> gap(Supplier<JsonNode> stored) {
        List<List<String>> found = sql.rows(
                "SELECT wal_status, coalesce(confirmed_flush_lsn - '0/0', 0) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
                slot);
        if (found.isEmpty()) {
            return Optional.of("the replication slot " + slot + " has gone");
        } else if (found.get(0).get(0).equals("lost")) {
            return Optional.of(
                    "the replication slot " + slot + " fell further behind than max_slot_wal_keep_size allows");
        } else if (!new PostgresSetup(sql, capture, publication()).isPublished()) {
            return Optional.of("the publication " + publication()
                    + " has gone or lost a table, as when that is dropped and made again");
        }
        // A reader stores a place before it confirms it, so the state must be asked after the slot.
        JsonNode offset = stored.get();
        long reached =
                Math.max(offset.path("lsn").asLong(), offset.path("lsn_commit").asLong());
        return offset.has("lsn") && Long.parseLong(found.get(0).get(1)) > reached
                ? Optional.of("the replication slot " + slot + " has been read further than this state knows")
                : Optional.empty();
    }

    /** A slot that {@code slot.name} names may have been made by hand. */
    @Override
    public Optional<String> traceOfState() {
        return slot.equals(ownName) && hasSlot() ? Optional.of("the replication slot " + slot) : Optional.empty();
    }

    @Override
    public void prepare(boolean isOurs, boolean afresh) {
        if (isTrial) {
            sql.rows("SELECT pg_try_advisory_lock(hashtext(?))", slot);
        }
        deadTrials().forEach(this::removeTrial);
        if (isOurs) {
            // A stale reader's open snapshot would keep a new slot from being made.
            sql.rows(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ? AND datname = current_database() AND usename = current_user",
                    slot);
        }
        awaitRelease(slot, isOurs);
        if (!afresh) {
            return;
        }
        // Only a new slot comes with a snapshot that its changes follow exactly.
        dropSlot(slot);
        PostgresSetup setup = new PostgresSetup(sql, capture, lastingPublication);
        if (!setup.isPublished()) {
            String name = isTrial ? slot : lastingPublication;
            sql.run(setup.publishing(name, exists(name)));
        }
    }

    /** A trial shares the pipeline's publication where that has its tables. */
    private String publication() {
        return isTrial && exists(slot) ? slot : lastingPublication;
    }

    @Override
    public Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>();
        settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
        settings.put("database.dbname", capture.address().database());
        settings.put(
                "database.initial.statements",
                "SET application_name = " + capture.address().quote(slot));
        settings.put("plugin.name", "pgoutput");
        settings.put("slot.name", slot);
        settings.put("publication.name", publication());
        settings.put("publication.autocreate.mode", "disabled");
        settings.put("message.prefix.include.list", MESSAGE_PREFIX);
        settings.put(
                "table.include.list",
                capture.tables().stream()
                        .map(table -> Log.exactly(table.qualifiedName()))
                        .collect(Collectors.joining(",")));
        settings.put("lsn.flush.mode", "connector");
        settings.put("status.update.interval.ms", "1000");
        settings.put("interval.handling.mode", "string");
        return settings;
    }

    @Override
    public void beat() {
        // Only a transactional message has a commit time of its own.
        sql.rows("SELECT pg_logical_emit_message(true, ?, '')", MESSAGE_PREFIX);
    }

    @Override
    public OptionalLong slotLagBytes() {
        String bytes = sql.value(
                "SELECT pg_current_wal_lsn() - confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = ?",
                slot);
        return bytes.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Math.max(0, Long.parseLong(bytes)));
    }

    @Override
    public List<String> leftovers() {
        List<String> leftovers = new ArrayList<>();
        if (hasSlot()) {
            leftovers.add("the replication slot " + slot);
        }
        if (owns(ownName)) {
            leftovers.add("the publication " + ownName);
        }
        deadTrials().forEach(name -> leftovers.add("the slot and publication " + name + ", which a killed trial left"));
        return leftovers;
    }

    @Override
    public void remove() {
        if (isTrial) {
            removeTrial(slot);
            return;
        }
        awaitRelease(slot, false);
        dropSlot(slot);
        dropPublication(ownName);
        deadTrials().forEach(this::removeTrial);
    }

    @Override
    public String removal() {
        return "SELECT pg_drop_replication_slot('%s'); DROP PUBLICATION IF EXISTS %s;"
                .formatted(slot, isTrial ? slot : ownName);
    }

    /** A trial holds an advisory lock on its name for as long as it lives. */
    private List<String> deadTrials() {
        return sql.column("""
                SELECT name FROM (SELECT slot_name AS name FROM pg_replication_slots WHERE database = current_database()
                  UNION SELECT pubname FROM pg_publication) names WHERE starts_with(name, ?) AND name <> ?""", ownName + "_t", slot).stream()
                .filter(name -> sql.isTrue("SELECT pg_try_advisory_xact_lock(hashtext(?))", name))
                .toList();
    }

    private void removeTrial(String name) {
        awaitRelease(name, true);
        dropSlot(name);
        dropPublication(name);
    }

    private void awaitRelease(String name, boolean evict) {
        for (int tries = 0; tries < RELEASE_TRIES; tries++) {
            String reader = sql.value(
                    "SELECT active_pid FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
                    name);
            if (reader.isEmpty()) {
                return;
            }
            if (evict) {
                sql.rows("SELECT pg_terminate_backend(?::int)", reader);
            }
            Clock.SYSTEM.sleep(RELEASE_PAUSE_MICROS);
        }
        String message =
                "%s: the replication slot %s is in use\n  stop the other pipeline called %s that reads this database, or rename one of them"
                        .formatted(capture.address(), name, capture.pipeline());
        throw evict ? DatabaseError.passing(message) : DatabaseError.lasting(message);
    }

    private void dropSlot(String name) {
        sql.rows(
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
                name);
    }

    private void dropPublication(String name) {
        if (owns(name)) {
            sql.run("DROP PUBLICATION IF EXISTS " + capture.address().quote(name));
        }
    }

    private boolean hasSlot() {
        return sql.isTrue(
                "SELECT true FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()", slot);
    }

    private boolean exists(String publication) {
        return sql.isTrue("SELECT true FROM pg_publication WHERE pubname = ?", publication);
    }

    private boolean owns(String publication) {
        return sql.isTrue("SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = ?", publication);
    }

    @Override
    public void close() {
        sql.close();
    }
}
