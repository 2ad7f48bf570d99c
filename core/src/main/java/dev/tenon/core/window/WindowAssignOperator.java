package dev.tenon.core.window;

import dev.tenon.core.operator.Operator;
import dev.tenon.core.operator.OperatorContext;
import dev.tenon.core.operator.Row;
import dev.tenon.core.plan.WindowAssign;
import dev.tenon.core.time.FixedWindows;
import dev.tenon.core.time.Window;
import java.util.List;
import java.util.function.Consumer;

/** Runs a {@link WindowAssign}. */
record WindowAssignOperator(WindowAssign node, OperatorContext context) implements Operator {
    @Override
    public void process(List<Batch> inputs, Consumer<Row> out) {
        FixedWindows windows = node.windows();
        for (Row row : inputs.get(0).local()) {
            if (row.values()[node.time()] instanceof Long time) {
                for (Window window = windows.after(time);
                        window.start() <= time;
                        window = windows.after(window.end())) {
                    Row copy = WindowRows.within(row, window);
                    if (windows.overlap()) {
                        context.hold(WindowRows.bytes(copy));
                    }
                    out.accept(copy);
                }
            }
        }
    }
}
