package dev.tenon.tools.rebuild;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.spec.Destination;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.SideSink;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.spec.To;
import dev.tenon.engine.Engine;
import dev.tenon.engine.Output;
import dev.tenon.engine.Sink;
import dev.tenon.engine.Status;
import dev.tenon.engine.archive.Archiver;
import dev.tenon.engine.change.Journal;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.pipeline.StateEraser;
import dev.tenon.engine.pipeline.StateHistory;
import dev.tenon.engine.pipeline.StateReset;
import dev.tenon.engine.task.TransactionRunner;
import dev.tenon.state.Store;
import dev.tenon.state.Stores;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import dev.tenon.tools.compare.Differences;
import dev.tenon.tools.compare.OutputRows;
import dev.tenon.tools.compare.Reconciliation;
import dev.tenon.tools.compare.TimeSpan;
import dev.tenon.tools.sink.Sinks;
import dev.tenon.tools.wiring.Engines;
import dev.tenon.tools.wiring.Sources;
import dev.tenon.tools.wiring.StateLocation;
import dev.tenon.tools.wiring.Workers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A planned refresh, which is either executed or rehearsed under another name. */
record Refresh(
        Pipeline pipeline,
        StateLocation state,
        Stores stores,
        StateHistory past,
        AvailableHistory history,
        List<ReplaySource> replays,
        Terminal terminal,
        CommandReport answer,
        long startNanos) {
    private static final int ARCHIVED_AT_ONCE = 256;

    void execute(List<Target> targets) throws IOException {
        Store store = stores.of(pipeline.name());
        Sources.remove(Sources.of(pipeline).without(SourceKind.DATABASE).resources(), store);

        pipeline.side(SideSink.Role.ARCHIVE).ifPresent(this::archiveTheRest);
        Sources.remove(history.snapshots(), store);
        StateReset restart = new StateReset(pipeline, store, Journal.Kind.REFRESH);
        if (history.takesLate()
                || replays.stream().anyMatch(replay -> replay.gap().isPresent())) {
            restart.expectOtherInput();
        }
        Status status = rebuild(
                restart,
                targets.stream().map(Target::staging).toList(),
                () -> targets.forEach(Target::begin),
                !state.isLasting());
        for (Target target : targets) {
            target.finish();
        }
        restart.finish(answer.lines());
        answer.text("refreshed %s: %s\n".formatted(pipeline.name(), outcome(status)));
        answer.end(true);
        if (status.deadLetterCount() > 0) {
            throw Failure.failed("the target is not complete: it refused %,d of the results for good%s"
                    .formatted(status.deadLetterCount(), state.isLasting() ? "; tenon dead-letters lists them" : ""));
        }
    }

    void rehearse(Path folder) throws IOException {
        List<To> scratch = pipeline.byOutput().stream()
                .map(one -> Target.scratch(one, folder))
                .toList();
        // No pipeline can have this name, so no real state is touched.
        Store store = stores.of(pipeline.name() + ".rehearsal." + Long.toHexString(TransactionRunner.newVersion()));
        try {
            Status status = rebuild(new StateReset(pipeline, store, Journal.Kind.REFRESH), scratch, () -> {}, true);
            answer.text("rehearsed: %s\n".formatted(outcome(status)));
        } finally {
            new StateEraser(store, pipeline.shards()).erase();
        }
        boolean isEqual = true;
        for (int i = 0; i < scratch.size(); i++) {
            isEqual &= compare(pipeline.outputs().get(i), scratch.get(i));
        }
        answer.end(false);
        if (!isEqual) {
            throw Failure.failed("a refresh would change the target");
        } else if (replays.stream().anyMatch(replay -> replay.gap().isPresent())) {
            throw Failure.failed("a refresh would be refused");
        }
    }

    /** Reports how a rehearsal's results differ from an output's, and returns false if they are known to. */
    private boolean compare(Destination output, To scratch) {
        Optional<Differences> differences = OutputRows.of(output.to())
                .filter(real -> !Target.isDevice(output.to()) && real.exists())
                .map(real -> new Reconciliation(
                                real, OutputRows.of(scratch).orElseThrow(), List.of(), TimeSpan.ALL, null)
                        .run(terminal));
        answer.text((output.isNamed() ? output.subject() + ":\n" : "")
                + differences
                        .map(Differences::text)
                        .orElse("there is no target that can be read back, so nothing was compared\n"));
        ObjectNode parent = output.isNamed() ? answer.json().withObjectProperty("comparisons") : answer.json();
        parent.set(
                output.isNamed() ? output.name() : "comparison",
                differences.map(Differences::json).orElse(null));
        return differences.map(Differences::isEqual).orElse(true);
    }

    private Status rebuild(StateReset restart, List<To> places, Runnable clear, boolean isTrial) throws IOException {
        try (Reprocessing work = new Reprocessing(terminal);
                Sinks sinks = new Sinks(terminal, state, Workers::newVertx, work::abort)) {
            Sink sink = sinks.forResults(pipeline, places);
            Engine engine = restart.begin(
                    past, history.continued(), store -> Engines.forReprocessing(pipeline, store, sink, terminal));
            clear.run();
            ReaderSetup setup = Sources.of(pipeline).setup(ReaderSetup.Purpose.REBUILD, isTrial, () -> false, terminal);
            return work.run(engine, replays, history.readers(setup));
        }
    }

    /** Archives the records that only the topics have, since the new state will be past them and would not. */
    private void archiveTheRest(SideSink side) {
        try (Sinks sinks = new Sinks(terminal, state, Workers::newVertx, broken -> {})) {
            Sink whole = sinks.forArchive(pipeline, side);
            // A table sink stages output batches by outbox and sequence number, and commits them once they are settled.
            // So this acts as an outbox of its own.
            long outbox = TransactionRunner.newVersion();
            AtomicLong batches = new AtomicLong();
            Sink archive = whole.of(outbox);
            List<Output> batch = new ArrayList<>();
            history.unarchived(record -> {
                batch.add(Archiver.output(record, Digests.of(record.source() + " " + record.origin())));
                if (batch.size() == ARCHIVED_AT_ONCE) {
                    send(batches.incrementAndGet(), batch, archive);
                }
            });
            send(batches.incrementAndGet(), batch, archive);
            whole.settled(Map.of(outbox, batches.get()));
        }
    }

    private static void send(long sequence, List<Output> batch, Sink archive) {
        Sink.Delivery delivery = batch.isEmpty()
                ? Sink.Delivery.ACCEPTED
                : archive.send(sequence, List.copyOf(batch)).join();
        if (!delivery.retry().isEmpty() || !delivery.refused().isEmpty()) {
            throw Failure.failed("the archive cannot be written, so the state and the target were left as they are: "
                    + (delivery.retry().isEmpty() ? delivery.refusal() : delivery.problem()));
        }
        batch.clear();
    }

    private String outcome(Status status) {
        double seconds = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos) / 1000.0;
        answer.json().put("results", status.results()).put("seconds", seconds);
        String others = Reprocessing.outcome(pipeline, status, answer.json());
        return String.format(Locale.ROOT, "%,d results, %s; recovery took %.1f s", status.results(), others, seconds);
    }
}
