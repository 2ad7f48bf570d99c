package dev.tenon.delta.kernel;

import dev.tenon.delta.DeltaError;
import dev.tenon.delta.DeltaFrom;
import dev.tenon.delta.DeltaTables;
import dev.tenon.engine.Backlog;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Input;
import dev.tenon.engine.Lease;
import dev.tenon.engine.Refusal;
import dev.tenon.engine.Status;
import dev.tenon.engine.run.HeldLease;
import dev.tenon.engine.run.MarkRounds;
import dev.tenon.engine.run.Pump;
import dev.tenon.join.plan.Form;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import dev.tenon.join.time.Lateness;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows a pipeline's Delta tables while it holds their lease. Tables come first, and then the source that has reached
 * the least event time, so that catching up keeps state small.
 */
final class DeltaPump implements Pump {
    private static final Duration TICK_LIMIT = Duration.ofSeconds(2);
    private static final long POLL_MILLIS = 100;
    private static final long STANDBY_MILLIS = 500;
    private static final long CLOSE_MILLIS = 20_000;
    private static final long STATUS_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Followed(Feed feed, DeltaFrom from, Tail tail) {}

    private final List<Followed> feeds = new ArrayList<>();
    private final DeltaTables.Mode mode;
    private final Consumer<String> warn;
    private final Set<String> warned = new HashSet<>();
    private final CountDownLatch closing = new CountDownLatch(1);
    private final List<MarkRounds> marks = new ArrayList<>();

    /** Completes once each feed has been compared with its table, or another process is found to read them. */
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    private @Nullable Thread thread;
    private long inputsSinceTick;
    private long commits;

    DeltaPump(Map<Feed, DeltaFrom> tables, DeltaTables.Mode mode, Consumer<String> warn) {
        tables.forEach((feed, from) -> feeds.add(new Followed(feed, from, new Tail(new Folder(from.path())))));
        this.mode = mode;
        this.warn = warn;
    }

    @Override
    public void start(Engine engine, Consumer<Throwable> onFailure) {
        if (!mode.waitsAtStart()) {
            feeds.forEach(followed -> followed.tail().latest());
        }
        feeds.forEach(followed -> engine.watch(followed.feed(), followed.tail()));
        if (mode.reads()) {
            thread = daemon(() -> {
                try {
                    do {
                        attempt(engine);
                        started.complete(null);
                    } while (!isClosedAfter(STANDBY_MILLIS));
                } catch (RuntimeException | Error failure) {
                    onFailure.accept(failure);
                } finally {
                    started.complete(null);
                }
            });
            thread.start();
            feeds.forEach(followed -> releaseLookups(engine, followed, onFailure));
            if (!mode.waitsAtStart()) {
                // A run must not end, nor join its files, on the offsets of a table that has been replaced.
                started.completeOnTimeout(null, CLOSE_MILLIS, TimeUnit.MILLISECONDS)
                        .join();
            }
        }
    }

    private void releaseLookups(Engine engine, Followed followed, Consumer<Throwable> onFailure) {
        if (followed.feed() instanceof Table table && engine.pipeline().plan().reads(table, Form.Lookup.class)) {
            String stall =
                    "rows that found no partner in %s wait until %s has been read to its end, and it has not moved for some seconds"
                            .formatted(table.name(), followed.from().path());
            MarkRounds rounds = new MarkRounds(table, followed.tail()::endsForMark, () -> warn.accept(stall));
            marks.add(rounds);
            rounds.start(engine, onFailure);
        }
    }

    @Override
    public Map<Feed, Backlog> backlogs() {
        return feeds.stream().collect(Collectors.toMap(Followed::feed, Followed::tail));
    }

    private void attempt(Engine engine) {
        if (awaitsATable()) {
            return;
        }
        try {
            Lease lease = engine.lease("delta");
            if (lease.hold(HeldLease.LENGTH)) {
                readUnder(lease, engine);
            }
        } catch (Lease.Lost lost) {
            warnOnce("%s stands by: %s reading its Delta tables"
                    .formatted(engine.pipeline().name(), lost.getMessage()));
        } catch (Refusal refusal) {
            waitOut(refusal);
        } catch (DeltaError error) {
            // A table that is being replaced is missing for a while.
            if (!awaitsATable()) {
                throw error;
            }
        }
    }

    private boolean awaitsATable() {
        for (Followed followed : feeds) {
            if (mode.waitsAtStart() && !new Folder(followed.from().path()).exists()) {
                warnOnce("%s waits for a Delta table to appear in %s"
                        .formatted(followed.feed().name(), followed.from().path()));
                return true;
            }
        }
        return false;
    }

    private void readUnder(Lease lease, Engine engine) {
        List<Follower> followers = new ArrayList<>();
        try (HeldLease held = new HeldLease(lease)) {
            Status status = engine.status();
            long statusNanos = System.nanoTime();
            Lateness lateness = new Lateness(engine.pipeline().plan());
            for (Followed each : feeds) {
                Feed feed = each.feed();
                Versions versions = new Versions(
                        new Folder(each.from().path()),
                        feed,
                        each.from(),
                        lateness.inWatermark(feed),
                        mode.acceptsFlaws());
                followers.add(new Follower(versions, each.tail(), status.feed(feed), warn));
            }
            for (Follower follower : followers) {
                follower.heed(status);
                follower.checkStart();
            }
            for (boolean busy = true; !isClosedAfter(busy ? 0 : POLL_MILLIS); ) {
                if (held.isLost()) {
                    throw new Lease.Lost();
                }
                long before = commits;
                busy = feedTables(followers, lease);
                started.complete(null);
                // Only the state tells that a new load is wanted, or that a table from elsewhere is ready.
                if (!status.tables().isEmpty()
                        && (commits > before || !areReady(status) || System.nanoTime() - statusNanos > STATUS_NANOS)) {
                    status = engine.status();
                    statusNanos = System.nanoTime();
                    for (Follower follower : followers) {
                        follower.heed(status);
                    }
                }
                busy = busy || (areReady(status) && feedASource(followers, lease, engine));
            }
        } finally {
            followers.forEach(Follower::close);
        }
    }

    private static boolean areReady(Status status) {
        return status.tables().values().stream().allMatch(Status.FeedStatus::ready);
    }

    /** Returns whether a table has more to give. */
    private boolean feedTables(List<Follower> followers, Lease lease) {
        boolean isBehind = false;
        for (Follower follower : followers) {
            if (follower.feed() instanceof Table) {
                isBehind |= commit(follower, lease) && follower.isBehind();
            }
        }
        return isBehind;
    }

    /** Returns whether any had something that the engine took. Among equals they take turns. */
    private boolean feedASource(List<Follower> followers, Lease lease, Engine engine) {
        followers.sort(Comparator.comparingLong(Follower::readUpTo));
        for (Follower follower : followers) {
            if (follower.feed() instanceof Source && commit(follower, lease)) {
                followers.remove(follower);
                followers.add(follower);
                // At a rate that the timer keeps up with, the coordinator alone ticks.
                if (inputsSinceTick >= Follower.BATCH_ROWS && follower.isBehind()) {
                    inputsSinceTick = 0;
                    tick(engine);
                }
                return true;
            }
        }
        return false;
    }

    private boolean commit(Follower follower, Lease lease) {
        List<Input> batch = follower.batch();
        if (batch.isEmpty()) {
            return false;
        }
        try {
            lease.ingest(batch, Map.of()).join();
        } catch (Refusal refusal) {
            waitOut(refusal);
            return false;
        }
        follower.committed();
        commits++;
        inputsSinceTick += batch.size();
        return true;
    }

    private void waitOut(Refusal refusal) {
        if (refusal.reason() == Refusal.Reason.STOPPED) {
            throw refusal;
        }
        warnOnce("reading Delta tables has to wait: " + refusal.getMessage());
    }

    private static void tick(Engine engine) {
        try {
            engine.tick(TICK_LIMIT);
        } catch (Refusal refusal) {
            // The call will be made again, and trouble that lasts shows at the next commit.
        }
    }

    private void warnOnce(String message) {
        if (closing.getCount() > 0 && warned.add(message)) {
            warn.accept(message);
        }
    }

    private boolean isClosedAfter(long millis) {
        try {
            return closing.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return true;
        }
    }

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "tenon-delta");
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public void close() {
        closing.countDown();
        marks.forEach(MarkRounds::close);
        try {
            if (thread != null) {
                thread.join(CLOSE_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
