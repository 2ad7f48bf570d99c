package dev.tenon.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Lets requests that come while a commit is under way share the next one. It uses a thread only while it has work. */
final class GroupCommit {
    private static final int MAX_INPUTS = 4096;

    /** After a commit of this many requests, more are likely to be on their way. Fewer senders never wait. */
    private static final int CROWD = 8;

    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final int MOST_PAUSES = 6;

    private record Request(List<Input> inputs, CompletableFuture<Void> done) {}

    private final Function<List<Input>, CompletableFuture<Void>> ingest;
    private final Executor executor;
    private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean crowded;

    GroupCommit(Function<List<Input>, CompletableFuture<Void>> ingest, Executor executor) {
        this.ingest = ingest;
        this.executor = executor;
    }

    CompletableFuture<Void> submit(List<Input> inputs) {
        Request request = new Request(inputs, new CompletableFuture<>());
        waiting.add(request);
        schedule();
        return request.done();
    }

    private void schedule() {
        if (!waiting.isEmpty() && running.compareAndSet(false, true)) {
            executor.execute(this::commitWaiting);
        }
    }

    private void commitWaiting() {
        try {
            List<Request> group = gather();
            crowded = group.size() >= CROWD;
            commit(group);
        } finally {
            running.set(false);
            schedule();
        }
    }

    /** A commit costs as much as dozens of events, so in a crowd it waits a little while they keep coming. */
    private List<Request> gather() {
        List<Request> group = new ArrayList<>();
        int size = 0;
        for (int pauses = crowded ? MOST_PAUSES : 0; ; pauses--) {
            int before = group.size();
            for (Request next;
                    size < MAX_INPUTS && (next = waiting.poll()) != null;
                    size += next.inputs().size()) {
                group.add(next);
            }
            if (pauses == 0 || group.size() == before || size >= MAX_INPUTS) {
                return group;
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The requests' own futures carry the outcome.
    private void commit(List<Request> group) {
        List<Input> inputs = new ArrayList<>();
        group.forEach(request -> inputs.addAll(request.inputs()));
        try {
            ingest.apply(inputs)
                    .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                    .thenRun(() -> group.forEach(request -> request.done().complete(null)));
        } catch (RuntimeException | Error failure) {
            boolean someMayPass = failure instanceof Refusal refusal
                    && (refusal.reason() == Refusal.Reason.STATE_FULL
                            || refusal.reason() == Refusal.Reason.SINK_BEHIND);
            Map<String, List<Request>> byFeed = group.stream()
                    .collect(Collectors.groupingBy(request -> request.inputs().isEmpty()
                            ? ""
                            : request.inputs().get(0).feed().name()));
            if (someMayPass && byFeed.size() > 1) {
                byFeed.values().forEach(this::commit);
            } else {
                group.forEach(request -> request.done().completeExceptionally(failure));
            }
        }
    }
}
