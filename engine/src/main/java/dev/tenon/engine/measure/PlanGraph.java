package dev.tenon.engine.measure;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Result;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.spec.Destination;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.Header;
import java.util.ArrayList;
import java.util.List;

/** A plan as operators see it: its scans, the nodes that change the number of rows or keep state, and its outputs. */
public final class PlanGraph {
    /**
     * One node, with its counts.
     *
     * @param inputs each comes earlier in the graph
     * @param output for a result, the name of its {@link Destination}
     */
    public record Vertex(Node node, String kind, List<Edge> inputs, long rowsOut, String output) {
        public long rowsIn() {
            return inputs.stream().mapToLong(Edge::rows).sum();
        }

        /** Whether it is a filter, a union or a window function, which keep nothing. */
        public boolean isStep() {
            return FlowCounts.kindOf(node) != null;
        }
    }

    /** The rows that have come from the vertex at an index. From a table, they are its changes. */
    public record Edge(int from, long rows) {}

    private final Plan plan;
    private final Header header;
    private final List<Vertex> vertices = new ArrayList<>();

    private PlanGraph(Plan plan, Header header) {
        this.plan = plan;
        this.header = header;
    }

    static List<Vertex> of(Pipeline pipeline, Header header) {
        PlanGraph graph = new PlanGraph(pipeline.plan(), header);
        for (Destination output : pipeline.outputs()) {
            Result result = pipeline.plan().results().get(output.result());
            long results =
                    header.number(output.isNamed() ? CounterNames.RESULTS_OF + output.name() : CounterNames.RESULTS);
            Edge edge = new Edge(graph.add(result.input()), results);
            graph.vertices.add(new Vertex(result, "output", List.of(edge), results, output.name()));
        }
        return List.copyOf(graph.vertices);
    }

    /** Adds a node after its inputs, and returns the index of the vertex that its rows come from. */
    private int add(Node node) {
        FlowCounts counts = FlowCounts.of(plan, node);
        if (node instanceof Scan scan) {
            String kind = scan.feed() instanceof Table ? "table" : "source";
            return add(node, kind, List.of(), header.feed(scan.feed()).accepted);
        } else if (node instanceof Stateful stateful) {
            OperatorStats.Names names = OperatorStats.Names.of(stateful.number());
            long rowsOut = counts != null ? header.number(counts.rowsOut()) : rowsOut((Join) node, names);
            return add(node, stateful.kind(), names.rowsIn(), rowsOut);
        }
        return counts == null
                ? add(node.inputs().get(0))
                : add(node, requireNonNull(FlowCounts.kindOf(node)), counts.rowsIn(), header.number(counts.rowsOut()));
    }

    private long rowsOut(Join join, OperatorStats.Names names) {
        return header.number(names.unmatched()) + (join.type() == JoinType.ANTI ? 0 : header.number(names.matches()));
    }

    private int add(Node node, String kind, List<String> rowsIn, long rowsOut) {
        List<Edge> edges = new ArrayList<>();
        for (int input = 0; input < node.inputs().size(); input++) {
            int from = add(node.inputs().get(input));
            boolean isTable = vertices.get(from).node() instanceof Scan scan && scan.feed() instanceof Table;
            edges.add(new Edge(from, isTable ? vertices.get(from).rowsOut() : header.number(rowsIn.get(input))));
        }
        vertices.add(new Vertex(node, kind, edges, rowsOut, Destination.UNNAMED));
        return vertices.size() - 1;
    }
}
