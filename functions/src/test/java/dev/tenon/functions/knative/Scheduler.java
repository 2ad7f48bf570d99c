package dev.tenon.functions.knative;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Simulated time. Tasks run one at a time, in the order of their moments, so a seed fixes the whole run. A task may
 * block, as a tick does while it waits for its sink: its thread is parked, and another goes on with the queue.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Callbacks carry the outcomes.
final class Scheduler implements AutoCloseable {
    private record Task(long atMicros, long order, Runnable action) {}

    /** Hands the queue back to the thread of a blocked task. */
    private record Resumption(Semaphore parked, BooleanSupplier isWanted) implements Runnable {
        @Override
        public void run() {
            parked.release();
        }
    }

    private final PriorityQueue<Task> queue =
            new PriorityQueue<>(Comparator.comparingLong(Task::atMicros).thenComparingLong(Task::order));
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Semaphore paused = new Semaphore(0);
    private final Random random;
    private long nowMicros;
    private long tasks;
    private long limitMicros;
    private BooleanSupplier goal = () -> true;
    private Throwable failure;
    private volatile boolean isClosed;

    Scheduler(Instant start, long seed) {
        nowMicros = ChronoUnit.MICROS.between(Instant.EPOCH, start);
        random = new Random(seed);
    }

    static long micros(Duration time) {
        return time.toNanos() / 1000;
    }

    long nowMicros() {
        return nowMicros;
    }

    Instant now() {
        return Instant.EPOCH.plus(nowMicros, ChronoUnit.MICROS);
    }

    Random random() {
        return random;
    }

    void after(Duration delay, Runnable action) {
        if (!isClosed) {
            queue.add(new Task(nowMicros + micros(delay), tasks++, action));
        }
    }

    /** After the few milliseconds that a packet takes. */
    void afterHop(Runnable action) {
        after(Duration.ofNanos(500_000 + random.nextInt(2_500_000)), action);
    }

    /** Lets time pass within a task, while nothing else runs. */
    void spend(long micros) {
        nowMicros += micros;
    }

    /** Ends the run with this failure, which a future would otherwise swallow. */
    void fail(Throwable cause) {
        failure = failure == null ? cause : failure;
    }

    /** Blocks the calling task until the future is done or time is up. It stays blocked if it is not wanted by then. */
    void block(CompletableFuture<?> future, Duration limit, BooleanSupplier isWanted) {
        Resumption resumption = new Resumption(new Semaphore(0), isWanted);
        CompletableFuture<Void> woken = new CompletableFuture<>();
        future.whenComplete((value, thrown) -> woken.complete(null));
        after(limit, () -> woken.complete(null));
        woken.thenRun(() -> after(Duration.ZERO, resumption));
        try {
            threads.execute(this::work);
            resumption.parked().acquire();
        } catch (InterruptedException | RejectedExecutionException closed) {
            throw new AssertionError("the simulation is over", closed);
        }
    }

    /** Runs tasks until the goal is met, or for this long. Returns whether it was met. */
    boolean run(Duration limit, BooleanSupplier until) {
        limitMicros = nowMicros + micros(limit);
        goal = until;
        threads.execute(this::work);
        try {
            if (!paused.tryAcquire(5, TimeUnit.MINUTES)) {
                throw new AssertionError("a task spins, or blocks on something other than its platform's clock");
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        if (failure != null) {
            throw new AssertionError("a task failed at " + now(), failure);
        }
        return until.getAsBoolean();
    }

    private void work() {
        try {
            while (!isClosed && failure == null && !goal.getAsBoolean()) {
                if (queue.isEmpty() || queue.peek().atMicros() > limitMicros) {
                    nowMicros = Math.max(nowMicros, limitMicros);
                    break;
                }
                Task task = queue.remove();
                nowMicros = Math.max(nowMicros, task.atMicros());
                if (!(task.action() instanceof Resumption resumption)) {
                    task.action().run();
                } else if (resumption.isWanted().getAsBoolean()) {
                    resumption.run();
                    return;
                }
            }
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
        paused.release();
    }

    @Override
    public void close() {
        isClosed = true;
        threads.shutdownNow();
    }
}
