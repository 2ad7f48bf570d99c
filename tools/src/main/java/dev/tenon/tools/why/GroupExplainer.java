package dev.tenon.tools.why;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Key;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.WindowAggregate;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.plan.Windowing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Explains which windows and groups of an aggregate some rows went into, and what those gave. */
final class GroupExplainer {
    private final Explainer.Case explainer;
    private final WindowAggregate node;
    private final GraphExplainer graph;
    private final List<Slot> columns;
    private final boolean isSession;

    /** What the operator gives for each key, by the window's end. */
    private final Map<Key, NavigableMap<Long, OperatorRun.Emitted>> groups = new HashMap<>();

    /** Each group's story by its row's id. All its subjects share it, so that its row is followed once. */
    private final Map<Long, RowTrace> stories = new HashMap<>();

    private final Map<Long, Long> sizes = new HashMap<>();
    private final List<JoinArrival> out = new ArrayList<>();

    GroupExplainer(Explainer.Case explainer, WindowAggregate node, GraphExplainer graph) {
        this.explainer = explainer;
        this.node = node;
        this.graph = graph;
        this.columns = node.columns();
        this.isSession = node.windowing() instanceof Windowing.Session;
    }

    /** Explains the rows, and returns the groups' rows that have come out. */
    List<JoinArrival> pass(List<JoinArrival> subjects) {
        GraphExplainer.Peers peers = graph.peers(node.input(), demandFor(subjects), subjects);
        List<Row> rows = peers.rows().stream().map(JoinArrival::row).toList();
        List<Integer> key = IntStream.range(0, node.keys().size()).boxed().toList();
        for (OperatorRun.Emitted group : OperatorRun.of(node, List.of(rows))) {
            groups.computeIfAbsent(Key.ofColumns(key, group.row().values()), unused -> new TreeMap<>())
                    .put(StepPhrases.bound(group.row(), WindowColumn.END, key.size()), group);
        }
        rows.forEach(
                row -> groupsOf(row).forEach(group -> sizes.merge(group.row().id(), 1L, Long::sum)));
        subjects.forEach(subject -> tell(subject.row(), requireNonNull(subject.trace()), peers.doubt()));
        return out;
    }

    private RowDemand demandFor(List<JoinArrival> subjects) {
        RowDemand ofKey = RowDemand.sharing(node.keys(), subjects);
        LongSummaryStatistics times = new LongSummaryStatistics();
        for (JoinArrival subject : subjects) {
            if (subject.row().values()[node.time()] instanceof Long time) {
                times.accept(time);
            }
        }
        return node.windowing() instanceof Windowing.Fixed fixed
                ? ofKey.near(node.timeColumn(), times, fixed.windows())
                : ofKey;
    }

    private List<OperatorRun.Emitted> groupsOf(Row row) {
        NavigableMap<Long, OperatorRun.Emitted> ofKey = groups.get(RowDemand.keyOf(node.keys(), row.values()));
        // A row whose own gap is NULL is left out, even of a session that covers its time.
        if (ofKey == null
                || !(row.values()[node.time()] instanceof Long time)
                || (isSession && OperatorRun.of(node, List.of(List.of(row))).isEmpty())) {
            return List.of();
        }
        List<OperatorRun.Emitted> found = new ArrayList<>();
        for (OperatorRun.Emitted group : ofKey.tailMap(time, false).values()) {
            if (StepPhrases.bound(group.row(), WindowColumn.START, node.keys().size()) > time) {
                break;
            }
            found.add(group);
        }
        return found;
    }

    private void tell(Row row, RowTrace trace, @Nullable String doubt) {
        List<OperatorRun.Emitted> own = groupsOf(row);
        if (own.isEmpty()) {
            trace.say(Explanation.Outcome.FILTERED, StepPhrases.IN_NO_WINDOW);
        }
        for (int i = 0; i < own.size(); i++) {
            OperatorRun.Emitted group = own.get(i);
            RowTrace story = stories.computeIfAbsent(group.row().id(), unused -> storyOf(group, row, trace, doubt));
            (i < StepPhrases.MAX_TOLD ? trace : trace.untold()).share(story);
        }
        StepPhrases.sayRest(trace, own.size(), "window");
    }

    private RowTrace storyOf(OperatorRun.Emitted group, Row member, RowTrace of, @Nullable String doubt) {
        String name = nameOf(group.row(), member, doubt == null);
        RowTrace story = of.toShare("It went into " + name + ".");
        if (doubt != null && isSession) {
            explainer
                    .builder()
                    .remark("A session may be longer than is told here, since rows that are not at hand may be in it.");
        }
        String when = StepPhrases.cameOut(explainer, node, group.due(), story);
        if (doubt != null) {
            if (when != null) {
                String what = isSession
                        ? "Whether it has ended, and what it gave,"
                        : "It came out " + when + ". What it gave";
                StepPhrases.unknown(explainer, story, what, doubt);
            }
            return story;
        }
        List<Slot> results = columns.subList(node.keys().size() + WindowColumn.COUNT, columns.size());
        String content = Phrases.count(sizes.getOrDefault(group.row().id(), 0L), "row")
                + (results.isEmpty() ? "" : " and " + StepPhrases.values(results, group.row()));
        if (when == null) {
            story.say("So far the group has " + content + ".");
        } else {
            story.say("The group came out %s, with %s.".formatted(when, content));
            out.add(new JoinArrival(group.row(), name, story, null, JoinArrival.Reached.UNKNOWN, false, null));
        }
        return story;
    }

    private String nameOf(Row group, Row member, boolean isWhole) {
        String keyed = StepPhrases.keyed("group", node.keys(), member);
        if (node.windowing() instanceof Windowing.Assigned) {
            return keyed;
        }
        String noun = !isSession ? "the window" : isWhole ? "the session" : "a session that runs at least";
        return keyed + " in " + StepPhrases.window(noun, group, node.keys().size());
    }
}
