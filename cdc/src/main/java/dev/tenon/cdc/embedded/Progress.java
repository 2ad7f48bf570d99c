package dev.tenon.cdc.embedded;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.cdc.Capture;
import dev.tenon.join.time.Times;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How far a capture has come, as the notes of its lease have it. Their names are stored, so they never change. */
record Progress(Map<String, String> notes) {
    private static final String FORMAT = "format";
    private static final String THIS_FORMAT = "1";
    /** How often the snapshot has been begun. */
    private static final String ATTEMPTS = "attempts";
    /** What the snapshot is of: each feed's table, by the feed's name. */
    private static final String TABLES = "tables";
    /** Debezium's offset, as JSON. It is there once the snapshot is complete, and is empty for the slot's start. */
    private static final String OFFSET = "offset";
    /** The latest time that was given to a change up to that offset. */
    private static final String TIME = "time";
    /** Debezium's schema history, one record on each line. */
    private static final String HISTORY = "history";

    private static final ObjectMapper JSON = new ObjectMapper();

    /** All that keeps a capture from starting or going on. */
    static List<String> problems(Capture capture, Supplier<Map<String, String>> current, Log log) {
        Map<String, String> notes = current.get();
        List<String> problems = log.problems();
        Progress progress = new Progress(notes);
        if (!notes.getOrDefault(FORMAT, THIS_FORMAT).equals(THIS_FORMAT)) {
            return List.of("its place in the log was stored by a later release of Tenon: use that one");
        }
        if (!problems.isEmpty() || !progress.hasSnapshot()) {
            return problems;
        }
        JsonNode known = parse(notes.getOrDefault(TABLES, ""));
        return capture.feeds().stream()
                .filter(feed -> !known.path(feed.name())
                        .asText()
                        .equals(Capture.tableOf(feed).quotedName()))
                .findFirst()
                .map(feed -> "%s now reads %s, which was not in the snapshot"
                        .formatted(feed.name(), Capture.tableOf(feed).qualifiedName()))
                .or(() -> log.gap(() -> parse(current.get().getOrDefault(OFFSET, progress.offset()))))
                .map(
                        cause -> List.of(
                                cause
                                        + ", so changes would be missing; to take a new snapshot, stop the replicas and run:\n  tenon drop PIPELINE --redis URL --yes"))
                .orElse(List.of());
    }

    long attempts() {
        return Long.parseLong(notes.getOrDefault(ATTEMPTS, "0"));
    }

    boolean hasSnapshot() {
        return notes.containsKey(OFFSET);
    }

    String offset() {
        return notes.getOrDefault(OFFSET, "");
    }

    long timeMicros() {
        return hasSnapshot() ? Long.parseLong(requireNonNull(notes.get(TIME))) : Times.BEGINNING;
    }

    List<String> history() {
        return hasSnapshot() ? notes.getOrDefault(HISTORY, "").lines().toList() : List.of();
    }

    /** The notes with which a snapshot begins. */
    Map<String, String> nextAttempt(Capture capture, String removal) {
        Map<String, String> tables = new TreeMap<>();
        capture.feeds()
                .forEach(feed -> tables.put(feed.name(), Capture.tableOf(feed).quotedName()));
        return Map.of(
                FORMAT,
                THIS_FORMAT,
                ATTEMPTS,
                String.valueOf(attempts() + 1),
                TABLES,
                JSON.valueToTree(tables).toString(),
                Capture.CLEANUP_NOTE,
                "in " + capture.address() + ": " + removal);
    }

    /** The notes for a place to go on from; the history is given only if it has grown. */
    static Map<String, String> at(@Nullable Map<String, ?> offset, long timeMicros, @Nullable List<String> history) {
        Map<String, String> notes = new HashMap<>();
        notes.put(OFFSET, offset == null ? "" : JSON.valueToTree(offset).toString());
        notes.put(TIME, String.valueOf(timeMicros));
        if (history != null) {
            notes.put(HISTORY, String.join("\n", history));
        }
        return notes;
    }

    private static JsonNode parse(String note) {
        try {
            return JSON.readTree(note);
        } catch (JsonProcessingException damaged) {
            throw new IllegalStateException("a stored note is not JSON", damaged);
        }
    }
}
