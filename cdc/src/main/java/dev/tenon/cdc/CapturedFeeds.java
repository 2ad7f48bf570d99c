package dev.tenon.cdc;

import static java.util.Objects.requireNonNull;

import dev.tenon.cdc.CaptureCheckpoint.Followed;
import dev.tenon.cdc.Inspection.Kind;
import dev.tenon.cdc.Inspection.Problem;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Status;
import dev.tenon.state.Clock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/**
 * Tracks which of a capture's feeds are followed in the log and which need a snapshot, as the catalog changes. A table
 * that needs a snapshot is marked as loading in the state, so stream rows wait for it even after a crash.
 */
final class CapturedFeeds {
    /** A migration can take several transactions, between which a table or a column is missing. */
    private static final long GRACE_MICROS = 5_000_000;

    private static final long GRACE_STEP_MICROS = 250_000;

    private final Capture capture;
    private final Engine engine;
    private final DatabaseLog log;
    private final CaptureCommitter commits;
    private final BooleanSupplier mayPause;
    private final Map<String, Followed> followed = new TreeMap<>();
    private final Set<String> loading = new HashSet<>();
    private final Set<String> ignored = new HashSet<>();
    private Inspection inspection;
    private String version = "";
    private boolean isWatching;

    CapturedFeeds(Engine engine, DatabaseLog log, CaptureCommitter commits, BooleanSupplier mayPause) {
        this.capture = log.capture;
        this.inspection = new Inspection(capture);
        this.engine = engine;
        this.log = log;
        this.commits = commits;
        this.mayPause = mayPause;
    }

    /** Returns why the checkpoint cannot be used: a later release wrote it, or a source now names another table. */
    static List<String> problemsOfState(Capture capture, CaptureCheckpoint progress) {
        if (progress.isOfLaterRelease()) {
            return List.of("its place in the log was stored by a later release of Tenon: use that one");
        }
        Map<String, Followed> known = progress.feeds();
        List<String> problems = new ArrayList<>();
        for (Feed feed : capture.feeds()) {
            Followed stored = known.get(feed.name());
            if (feed instanceof Source && stored != null && !stored.names(feed)) {
                problems.add(
                        "%s has been read from %s, and now names %s\n  give the source a new name, or start afresh: tenon reset PIPELINE --yes"
                                .formatted(feed.name(), stored.table(), Capture.nameOf(feed)));
            }
        }
        return problems;
    }

    /** Loads the stored feeds. A source that this process does not read is marked as having missed rows. */
    void begin() {
        Map<String, Followed> stored = commits.progress().feeds();
        for (Source source : engine.pipeline().sources()) {
            Followed known = stored.get(source.name());
            if (known != null) {
                followed.put(source.name(), known.missingRows());
            }
        }
        List<Input> inputs = new ArrayList<>();
        for (Feed feed : capture.feeds()) {
            Followed known = stored.get(feed.name());
            if (known != null && known.names(feed)) {
                followed.put(feed.name(), known);
            }
            if (feed instanceof Source && isFollowed(feed)) {
                inputs.add(SourceInputs.snapshotIsComplete(feed));
            }
        }
        commits.commit(inputs, CaptureCheckpoint.ofFeeds(followed));
        startRequestedLoads(engine.status());
    }

    /** Begins a load of each table that the state says needs one. */
    void startRequestedLoads(Status status) {
        List<Input> inputs = new ArrayList<>();
        for (Table table : tables()) {
            Status.TableStatus state = status.table(table);
            if (state.snapshotWanted() != null || !state.isLoaded() || !isFollowed(table)) {
                reload(table, Objects.requireNonNullElse(state.snapshotWanted(), ""), inputs);
            }
        }
        commit(inputs);
    }

    /** Adds the input that makes stream rows wait for a new snapshot of a table. An empty cause logs no warning. */
    void reload(Table table, String cause, List<Input> inputs) {
        if (loading.add(table.name())) {
            if (!cause.isEmpty()) {
                commits.warn("%s takes a new snapshot of %s: %s".formatted(capture.pipeline(), table.name(), cause));
            }
            long id = engine.status().table(table).nextLoadId();
            inputs.add(signal(table, new TableChange.LoadBegins(id, OptionalLong.empty(), false)));
        }
    }

    Input signal(Table table, TableChange change) {
        return new Input.Change(table, new Origin.Event(capture.name(), "connector"), change);
    }

    /** Stops following all tables in the log until they have had a new snapshot. */
    void unfollowTables(String cause) {
        List<Input> inputs = new ArrayList<>();
        for (Table table : tables()) {
            reload(table, cause, inputs);
        }
        commit(inputs);
        tables().forEach(table -> ignored.add(table.name()));
    }

    /** Abandons the stored log offset. Tables take a new snapshot, and a source stops the pipeline. */
    void abandonLog(String cause) {
        unfollowTables(cause);
        CaptureCheckpoint progress = commits.progress();
        String id = "gap " + progress.generation() + " " + progress.logOffset().map(LogOffset::start);
        TableDrift drift = new TableDrift(TableDrift.Kind.INSERTS, cause);
        List<Input> doubts = followedFeeds().stream()
                .flatMap(source -> doubt(source, drift, id).stream())
                .toList();
        commits.commit(doubts, progress.withoutOffset());
    }

    /** Returns the input that stops the pipeline for a drift of a source's table, unless the source can ignore it. */
    static Optional<Input> doubt(Feed source, TableDrift drift, String id) {
        String fix = switch (drift.kind()) {
            case VALUES -> "";
            case CHANGES ->
                Capture.tableOf(source).skipsChanges()
                        ? ""
                        : "a source takes only inserts; add skip-changes: true to its from to pass over all such changes, or declare it under tables; tenon resume passes over this one";
            case INSERTS ->
                "rows may be missing; tenon resume reads on without them, and tenon reset reads the whole table again";
        };
        String reason = "the source %s cannot be read on: %s; %s".formatted(source.name(), drift.cause(), fix);
        return fix.isEmpty() ? Optional.empty() : Optional.of(new Input.Doubt(source, id, reason));
    }

    /** Reviews the catalog if it has changed. It runs before each batch, so no change after DDL goes unchecked. */
    void reviewIfChanged() {
        if (!log.version().equals(version)) {
            review();
        }
    }

    /** Inspects the database, sets it up, and acts on how it differs from what is stored. */
    void review() {
        awaitNoProblems();
        if (log.prepare(commits)) {
            awaitNoProblems();
        }
        log.gap(commits::progress).ifPresent(cause -> {
            throw new LogGap(cause);
        });
        for (Feed feed : capture.feeds()) {
            Followed stored = followed.get(feed.name());
            if (stored != null) {
                compare(feed, stored, inspection.of(feed));
            }
        }
        isWatching = true;
    }

    private void compare(Feed feed, Followed stored, Inspection.Found now) {
        if (now.signature().equals(stored.signature()) && !stored.hasMissedRows()) {
            return;
        }
        List<Input> inputs = new ArrayList<>();
        driftOf(feed, stored, now).ifPresent(drift -> {
            if (feed instanceof Table table) {
                reload(table, drift.cause(), inputs);
            } else {
                String id = stored + " " + now.signature() + " "
                        + commits.progress().logOffset().map(LogOffset::start);
                doubt(feed, drift, id).ifPresent(inputs::add);
            }
        });
        followed.put(feed.name(), stored.signed(now.signature()));
        commits.commit(inputs, CaptureCheckpoint.ofFeeds(followed));
    }

    private Optional<TableDrift> driftOf(Feed feed, Followed stored, Inspection.Found now) {
        String name = Capture.nameOf(feed);
        TableSignature old = stored.signature();
        if (commits.progress().logOffset().isEmpty()) {
            // The log has been abandoned, which already covers any drift.
            return Optional.empty();
        } else if (stored.hasMissedRows()) {
            return TableDrift.Kind.INSERTS.of("for a time, the changes of %s were not read", name);
        } else if (old != null) {
            return now.signature().since(old, name, isWatching, member -> log.broughtRows(feed, member));
        }
        boolean mayDiffer = !now.isFullyLogged() || (feed instanceof Table table && now.holdsVersions(table));
        return mayDiffer
                ? TableDrift.Kind.VALUES.of("the log alone has not given all the rows of %s", name)
                : Optional.empty();
    }

    /** Inspects the database until it finds no problem, and throws if one outlasts the grace period. */
    private void awaitNoProblems() {
        long deadline = Clock.SYSTEM.nowMicros() + GRACE_MICROS;
        while (true) {
            version = log.version();
            inspection = log.inspect();
            log.withdraw();
            List<Problem> problems = inspection.problems().stream()
                    .filter(problem -> problem.kind() != Kind.SNAPSHOT
                            || problem.feeds().stream().anyMatch(this::needsSnapshot))
                    .toList();
            if (problems.isEmpty()) {
                return;
            }
            if (mayPause.getAsBoolean() && problems.stream().allMatch(each -> each.kind() == Kind.READ_ONLY)) {
                throw DatabaseError.passing(
                        capture.address() + ": " + problems.get(0).text());
            }
            problems.forEach(this::suspendFeeds);
            if (!mayPause.getAsBoolean() || Clock.SYSTEM.nowMicros() >= deadline) {
                throw stop(problems.stream().map(Problem::text).toList());
            }
            commits.checkCancelled();
            Clock.SYSTEM.sleep(GRACE_STEP_MICROS);
        }
    }

    /** Keeps every replica from joining with the rows that a problem puts in doubt. */
    private void suspendFeeds(Problem problem) {
        if (problem.kind() != Kind.ROWS && problem.kind() != Kind.OMISSION) {
            return;
        }
        List<Input> inputs = new ArrayList<>();
        for (Feed feed : problem.feeds()) {
            if (feed instanceof Table table) {
                reload(table, "", inputs);
            } else if (problem.kind() == Kind.OMISSION) {
                followed.computeIfPresent(feed.name(), (name, stored) -> stored.missingRows());
            }
        }
        commits.commit(inputs, CaptureCheckpoint.ofFeeds(followed));
    }

    /** Pauses a running pipeline, so that the process's other pipelines go on, or else returns the error to throw. */
    DatabaseError stop(List<String> problems) {
        String lines = String.join("\n", problems.stream().distinct().toList());
        String text = "%s cannot read %s:\n%s"
                .formatted(
                        capture.pipeline(), capture.address(), lines.indent(2).stripTrailing());
        if (mayPause.getAsBoolean()) {
            // The id is random, so a resume cannot accept the problem for good: the next inspection raises it again.
            commit(List.of(
                    new Input.Doubt(capture.feeds().get(0), UUID.randomUUID().toString(), text)));
        }
        return DatabaseError.lasting(text);
    }

    /** Marks feeds as followed at the end of their snapshot, and returns the checkpoint entries to commit. */
    Map<String, String> loaded(Map<String, Followed> feeds) {
        followed.putAll(feeds);
        loading.removeAll(feeds.keySet());
        ignored.removeAll(feeds.keySet());
        return CaptureCheckpoint.ofFeeds(followed);
    }

    Inspection inspection() {
        return inspection;
    }

    Map<String, Followed> followed() {
        return Map.copyOf(followed);
    }

    /** Whether it has had a snapshot. */
    boolean isFollowed(Feed feed) {
        return followed.containsKey(feed.name());
    }

    /** Returns the feeds that are read from the log. A reloading table is included, to keep its version history. */
    List<Feed> followedFeeds() {
        return capture.feeds().stream()
                .filter(feed -> isFollowed(feed) && !ignored.contains(feed.name()))
                .toList();
    }

    boolean needsSnapshot(Feed feed) {
        return !isFollowed(feed) || loading.contains(feed.name());
    }

    List<Feed> needingSnapshot() {
        return capture.feeds().stream().filter(this::needsSnapshot).toList();
    }

    TableInputs.Keying keying(Table table, Followed stored) {
        Inspection.Found found = inspection.of(table);
        boolean isUnique = found.signature().isKeyUnique() || (stored.keepsVersions() && found.holdsVersions(table));
        return new TableInputs.Keying(stored.keepsVersions(), !isUnique && !stored.hasSecondRows());
    }

    TableInputs.Keying keying(Table table) {
        return keying(table, requireNonNull(followed.get(table.name())));
    }

    private List<Table> tables() {
        return capture.feeds().stream()
                .filter(Table.class::isInstance)
                .map(Table.class::cast)
                .toList();
    }

    private void commit(List<Input> inputs) {
        if (!inputs.isEmpty()) {
            commits.commit(inputs, Map.of());
        }
    }
}
