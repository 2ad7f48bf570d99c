package dev.tenon.cdc;

import dev.tenon.engine.Engine;
import java.util.List;
import java.util.Optional;

/** Reads a database while one lease is held, alternating between snapshots and the log, until it fails or ends. */
final class LeaseEpoch {
    /** After this many failures in a row at one offset, tables take a snapshot, and only sources read the log there. */
    private static final int FAILURES_FOR_TABLES = 2;
    /** After this many failures in a row, the log is abandoned for sources too. */
    private static final int FAILURES_FOR_SOURCES = 4;

    final Capture capture;
    final Engine engine;
    final DatabaseLog log;
    final CaptureCommitter commits;
    final CapturedFeeds captured;
    final Heartbeats heartbeats;
    final HeartbeatMarks marks;
    final CaptureReader owner;

    LeaseEpoch(Engine engine, DatabaseLog log, CaptureCommitter commits, CaptureReader owner) {
        this.capture = log.capture;
        this.engine = engine;
        this.log = log;
        this.commits = commits;
        this.owner = owner;
        this.captured = new CapturedFeeds(engine, log, commits, owner::mayPause);
        this.heartbeats = new Heartbeats(log);
        this.marks = new HeartbeatMarks(capture, engine, commits, heartbeats);
    }

    /** Reads until an exception ends the epoch, given Debezium's messages for earlier failures at the stored offset. */
    void read(List<String> failures) {
        begin();
        if (failures.size() >= FAILURES_FOR_TABLES
                && commits.progress().logOffset().isPresent()) {
            String cause = "its log cannot be read: " + failures.get(failures.size() - 1);
            captured.unfollowTables(cause);
            if (failures.size() >= FAILURES_FOR_SOURCES
                    || captured.followedFeeds().isEmpty()) {
                captured.abandonLog(cause);
            }
        }
        while (true) {
            try {
                readUpToNextSnapshot();
            } catch (LogGap gap) {
                captured.abandonLog(String.valueOf(gap.getMessage()));
            }
        }
    }

    private void begin() {
        CaptureCheckpoint progress = commits.progress();
        List<String> problems = CapturedFeeds.problemsOfState(capture, progress);
        if (!problems.isEmpty()) {
            throw captured.stop(problems);
        }
        log.foreignSlotRemoval(progress).ifPresent(removal -> {
            throw DatabaseError.lasting(
                    "the state of %s is lost: %s has a replication slot for it that this state did not make, so reading on would repeat or miss results\n  check that this is the right Redis or state folder, and that no other pipeline of this name reads the database\n  or, to start afresh, run there: %s"
                            .formatted(capture.pipeline(), capture.address(), removal));
        });
        // The commit shows that the lease is held. Only its holder may end another reader's connection.
        commits.saveCheckpoint(progress.opening());
        log.takeOver(commits);
        captured.begin();
    }

    private void readUpToNextSnapshot() {
        captured.review();
        Optional<LogOffset> logOffset = commits.progress().logOffset();
        if (logOffset.isEmpty() || captured.followedFeeds().isEmpty()) {
            try (SnapshotLoad load = new SnapshotLoad(this)) {
                load.run();
            }
            owner.loaded();
            return;
        }
        LogReader reader = new LogReader(this, logOffset.get());
        try (reader) {
            reader.readUntilSnapshotIsDue();
            try (SnapshotLoad load = new SnapshotLoad(this)) {
                reader.readUpTo(load.logOffset());
                reader.close();
                load.run();
            }
        }
    }
}
