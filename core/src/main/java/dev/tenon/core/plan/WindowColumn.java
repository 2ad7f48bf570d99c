package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.time.FixedWindows;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns that a window adds to a row, in their order. */
public enum WindowColumn {
    START("window_start"),
    END("window_end"),
    /** The window's last microsecond. */
    TIME("window_time");

    public static final int COUNT = 3;

    private final String label;

    WindowColumn(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** Returns this column's index, given that of a window's first column. */
    public int index(int first) {
        return first
                + switch (this) {
                    case START -> 0;
                    case END -> 1;
                    case TIME -> 2;
                };
    }

    /** Returns some columns with a window's three after them. */
    static List<Slot> after(List<Slot> others, Object addedBy) {
        List<Slot> columns = new ArrayList<>(others);
        for (WindowColumn column : values()) {
            columns.add(Slot.addedBy(addedBy, columns.size(), Type.TIMESTAMP, column.label, column.label));
        }
        return columns;
    }

    /** Adds the time of a session to times that have its end. Its start can be any time before, so it is no event time. */
    static EventTimes ofSession(EventTimes withEnd, int first) {
        return withEnd.derived(TIME.index(first), END.index(first), -1, -1);
    }

    /** Adds the time and the start of a fixed window to times that have its end. */
    static EventTimes ofFixed(EventTimes withEnd, int first, FixedWindows windows) {
        return ofSession(withEnd, first)
                .derived(START.index(first), END.index(first), -windows.longestMicros(), -windows.shortestMicros());
    }

    /** Returns the column of a window that a node's column is, or is worked out from. Null if it is none. */
    public static @Nullable WindowColumn of(Node node, int column) {
        int first = firstOf(node);
        if (first >= 0 && column >= first && column < first + COUNT) {
            return values()[column - first];
        }
        List<Lineage> sources = new Lineage(node, column).sources();
        if (node instanceof Project project && sources.isEmpty() && node.times().has(column)) {
            sources = project.values()
                    .get(column)
                    .slots()
                    .map(slot -> new Lineage(project.input(), slot.index()))
                    .toList();
        }
        WindowColumn found = null;
        for (Lineage source : sources) {
            found = of(source.node(), source.column());
            if (found == null) {
                return null;
            }
        }
        return found;
    }

    /**
     * Returns the column by which the groups or partitions of some keys end: a window's column that is still an event
     * time, and its end if there is a choice. Null if the keys have none, so that their groups never end.
     */
    public static @Nullable Slot closing(Node node, List<Expr> keys) {
        EventTimes times = node.times();
        return keys.stream()
                .filter(key -> key instanceof Slot slot && times.has(slot.index()) && of(node, slot.index()) != null)
                .map(Slot.class::cast)
                .min(Comparator.comparingLong(slot -> times.lagMicros(slot.index())))
                .orElse(null);
    }

    /** Returns the index of the first of the three columns that a node adds, or -1 if it adds none. */
    public static int firstOf(Node node) {
        if (node instanceof WindowAggregate aggregate) {
            return aggregate.windowing() instanceof Windowing.Assigned
                    ? -1
                    : aggregate.keys().size();
        }
        return node instanceof WindowAssign || node instanceof SessionAssign
                ? node.inputs().get(0).columns().size()
                : -1;
    }
}
