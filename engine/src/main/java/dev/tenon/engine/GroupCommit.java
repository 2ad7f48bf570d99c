package dev.tenon.engine;

import dev.tenon.state.Clock;
import dev.tenon.state.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Lets requests that come while a commit is under way share the next one. It uses a thread only while it has work. */
final class GroupCommit {
    private static final int MAX_INPUTS = 4096;
    /** A commit costs as much as several requests, so while they overlap, a small group waits this long for more. */
    private static final long LINGER_MICROS = 400;

    private static final int SMALL_GROUP = 8;

    private record Request(List<Input> inputs, CompletableFuture<Void> done) {}

    private final Function<List<Input>, CompletableFuture<Void>> ingest;
    private final BiConsumer<List<Input>, Refusal> onRefusal;
    private final Executor executor;
    private final Clock clock;
    private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean lastWasShared;

    /** {@code onRefusal} is called with refused inputs before their senders are told to retry. */
    GroupCommit(
            Function<List<Input>, CompletableFuture<Void>> ingest,
            BiConsumer<List<Input>, Refusal> onRefusal,
            Executor executor,
            Clock clock) {
        this.onRefusal = onRefusal;
        this.clock = clock;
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
            List<Request> group = new ArrayList<>();
            int inputs = gather(group, 0);
            if (lastWasShared && inputs < SMALL_GROUP) {
                clock.sleep(LINGER_MICROS);
                gather(group, inputs);
            }
            lastWasShared = group.size() > 1;
            commit(group);
        } finally {
            running.set(false);
            schedule();
        }
    }

    /** Moves waiting requests into a group that has {@code before} inputs, and returns its new number of inputs. */
    private int gather(List<Request> group, int before) {
        int inputs = before;
        for (Request next;
                inputs < MAX_INPUTS && (next = waiting.poll()) != null;
                inputs += next.inputs().size()) {
            group.add(next);
        }
        return inputs;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The requests' own futures carry the outcome.
    private void commit(List<Request> group) {
        List<Input> inputs = new ArrayList<>();
        group.forEach(request -> inputs.addAll(request.inputs()));
        try {
            clock.completeOnTimeout(ingest.apply(inputs), null, TimeUnit.SECONDS.toMicros(1))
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
                refuse(group, inputs, failure);
            }
        }
    }

    private void refuse(List<Request> group, List<Input> inputs, Throwable failure) {
        try {
            if (failure instanceof Refusal refusal) {
                onRefusal.accept(inputs, refusal);
            }
        } finally {
            group.forEach(request -> request.done().completeExceptionally(failure));
        }
    }
}
