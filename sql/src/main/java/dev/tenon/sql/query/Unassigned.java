package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.Lineage;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Project;
import dev.tenon.core.plan.SessionAssign;
import dev.tenon.core.plan.Unnest;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.plan.Windowing;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A plan with its window table function taken out, so that each row comes once. Its other columns stay where they were.
 *
 * @param bounds the places of the window's columns. They hold the row's own time, unless {@code time} is set.
 * @param time the column of that time, where the table function was the last node and so has left nothing behind
 */
record Unassigned(
        Node node,
        Windowing windowing,
        Map<Integer, WindowColumn> bounds,
        @Nullable Integer time) {
    /** Returns null if there is no table function, or if a node above it depends on a row's window. */
    static @Nullable Unassigned of(Node node) {
        if (node instanceof SessionAssign sessions) {
            return new Unassigned(
                    sessions.input(), new Windowing.Session(sessions.gap()), boundsOf(node), sessions.time());
        } else if (node instanceof WindowAssign assign) {
            return new Unassigned(assign.input(), new Windowing.Fixed(assign.windows()), boundsOf(node), assign.time());
        }
        return through(node);
    }

    private static @Nullable Unassigned through(Node node) {
        if (node instanceof WindowAssign assign) {
            List<Expr> columns = new ArrayList<>(assign.input().columns());
            columns.addAll(Collections.nCopies(WindowColumn.COUNT, columns.get(assign.time())));
            return new Unassigned(
                    new Project(assign.input(), columns, assign.columns()),
                    new Windowing.Fixed(assign.windows()),
                    boundsOf(node),
                    null);
        }
        Stream<? extends Expr> read = readBy(node);
        Unassigned below = read == null ? null : through(node.inputs().get(0));
        if (read == null || below == null || below.areReadBy(read)) {
            return null;
        }
        Map<Integer, WindowColumn> bounds = new HashMap<>();
        for (Slot column : node.columns()) {
            for (Lineage source : new Lineage(node, column.index()).sources()) {
                WindowColumn bound = below.bounds.get(source.column());
                if (bound != null && source.node() == node.inputs().get(0)) {
                    bounds.put(column.index(), bound);
                }
            }
        }
        List<Node> inputs = new ArrayList<>(node.inputs());
        inputs.set(0, below.node);
        return new Unassigned(node.withInputs(inputs), below.windowing, bounds, null);
    }

    /** Returns what a node computes from its first input's rows, or null unless it treats each of them by itself. */
    private static @Nullable Stream<? extends Expr> readBy(Node node) {
        if (node instanceof Filter filter) {
            return Stream.of(filter.condition());
        } else if (node instanceof Project project) {
            return project.values().stream().filter(expr -> !(expr instanceof Slot));
        } else if (node instanceof Unnest unnest) {
            return Stream.concat(unnest.collections().stream(), Stream.ofNullable(unnest.condition()));
        } else if (node instanceof Join join && join.form() instanceof JoinForm.WithTable) {
            Slot asOf = join.form() instanceof JoinForm.Temporal temporal
                    ? join.columns().get(temporal.leftTime())
                    : null;
            return Stream.concat(
                    join.keyOf(0).stream(),
                    Stream.of(join.left().canMatch(), join.condition(), asOf).filter(Objects::nonNull));
        }
        return null;
    }

    private static Map<Integer, WindowColumn> boundsOf(Node assign) {
        return Stream.of(WindowColumn.values())
                .collect(Collectors.toMap(column -> column.index(WindowColumn.firstOf(assign)), column -> column));
    }

    boolean areReadBy(Stream<? extends Expr> exprs) {
        return exprs.flatMap(Expr::slots).anyMatch(slot -> bounds.containsKey(slot.index()));
    }

    /** Returns a column that has the row's own time, given the place of one of the bounds. */
    int timeAt(int bound) {
        return time == null ? bound : time;
    }
}
