package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.Deduplicate;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.SessionAssign;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.plan.WindowOver;
import dev.tenon.core.value.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Explains the nodes that hold each row in a partition and then give it with more columns, or drop it: sessions, ranks
 * in windows, OVER, and the first of each key.
 */
final class PartitionExplainer {
    private final Explainer.Case explainer;
    private final Stateful node;
    private final GraphExplainer graph;
    private final int width;
    private final List<Slot> added;
    private final Map<Object, Deque<OperatorRun.Emitted>> emitted = new HashMap<>();
    private final Map<Key, JoinArrival> firsts = new HashMap<>();
    private final List<JoinArrival> out = new ArrayList<>();

    PartitionExplainer(Explainer.Case explainer, Stateful node, GraphExplainer graph) {
        this.explainer = explainer;
        this.node = node;
        this.graph = graph;
        this.width = node.inputs().get(0).columns().size();
        this.added = node.columns().subList(width, node.columns().size());
    }

    /** Explains the rows, and returns those that have come out. */
    List<JoinArrival> pass(List<JoinArrival> subjects) {
        GraphExplainer.Peers peers =
                graph.peers(node.inputs().get(0), RowDemand.sharing(node.keyOf(0), subjects), subjects);
        List<Row> rows = peers.rows().stream().map(JoinArrival::row).toList();
        // Without its limit, a top N also tells the ranks of the rows that it drops.
        Node whole = node instanceof WindowOver over ? over.unlimited() : node;
        for (OperatorRun.Emitted each : OperatorRun.of(whole, List.of(rows))) {
            emitted.computeIfAbsent(identity(each.row()), unused -> new ArrayDeque<>())
                    .add(each);
        }
        if (node instanceof Deduplicate) {
            peers.rows().stream()
                    .filter(each -> emitted.containsKey(identity(each.row())))
                    .forEach(first -> firsts.put(keyOf(first), first));
        }
        subjects.forEach(subject -> tell(subject, requireNonNull(subject.trace()), peers.doubt()));
        return out;
    }

    /** A session gives its rows new ids, so there they are known by their values. Equal rows fare alike. */
    private Object identity(Row row) {
        return node instanceof SessionAssign ? Arrays.asList(row.values()).subList(0, width) : row.id();
    }

    private Key keyOf(JoinArrival arrival) {
        return RowDemand.keyOf(node.keyOf(0), arrival.row().values());
    }

    private void tell(JoinArrival subject, RowTrace trace, @Nullable String doubt) {
        OperatorRun.Emitted own = emitted.getOrDefault(identity(subject.row()), new ArrayDeque<>())
                .poll();
        String partition = StepPhrases.keyed("partition", node.keyOf(0), subject.row());
        if (own == null) {
            JoinArrival first = firsts.get(keyOf(subject));
            if (node instanceof Deduplicate deduplicate && first != null) {
                notFirst(deduplicate, subject, first, trace, partition);
            } else {
                trace.say(Explanation.Outcome.FILTERED, StepPhrases.IN_NO_WINDOW);
            }
            return;
        }
        String place = !(node instanceof SessionAssign)
                ? partition
                : StepPhrases.window(doubt == null ? "the session" : "a session that runs at least", own.row(), width)
                        + " of " + partition;
        trace.say("It went into " + place + ".");
        String when = StepPhrases.cameOut(explainer, node, own.due(), trace);
        if (when == null) {
            return;
        } else if (doubt != null) {
            StepPhrases.unknown(
                    explainer,
                    trace,
                    node instanceof Deduplicate ? "Whether it was the first of its key" : "What it was given there",
                    doubt);
            return;
        }
        String values = StepPhrases.values(added, own.row());
        if (node instanceof WindowOver over
                && own.row().values()[width] instanceof Long rank
                && over.ranking() != null
                && rank > over.limit()) {
            trace.say(
                    Explanation.Outcome.FILTERED,
                    "It is not in the top %d, with %s. So it goes no further.".formatted(over.limit(), values));
            return;
        }
        trace.say(
                node instanceof Deduplicate
                        ? "It was the first of its key, and came out %s.".formatted(when)
                        : "It came out %s%s.".formatted(when, node instanceof SessionAssign ? "" : ", with " + values));
        out.add(subject.next(own.row(), trace, subject.reached().orLater()));
    }

    private void notFirst(
            Deduplicate deduplicate, JoinArrival subject, JoinArrival first, RowTrace trace, String partition) {
        String before = "%s (%s) comes before it in %s"
                .formatted(
                        first.name(),
                        Phrases.bare(
                                Type.TIMESTAMP,
                                first.row().values()[deduplicate.order().time()]),
                        partition);
        OptionalLong retention = deduplicate.retentionMicros();
        if (explainer.state() != null
                && retention.isPresent()
                && subject.reached().latest() - retention.getAsLong()
                        >= first.reached().earliest()) {
            StepPhrases.unknown(
                    explainer,
                    trace,
                    "Whether it counted as the first of its key",
                    before + ", but the key may have been forgotten since, after its retention");
        } else {
            trace.say(
                    Explanation.Outcome.FILTERED,
                    "It was not the first of its key: " + before + ". So it goes no further.");
        }
    }
}
