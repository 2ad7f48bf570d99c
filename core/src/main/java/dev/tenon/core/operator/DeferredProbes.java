package dev.tenon.core.operator;

import dev.tenon.core.plan.Side;
import dev.tenon.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * Holds rows that have not met all their partners yet, because their results would not fit in one commit. Each row is
 * stored with its position among the partners. When the join next advances, it resumes these rows before it expires
 * any, so the partners are still there.
 */
public final class DeferredProbes {
    /** The name of the buffer. */
    public static final String NAME = "deferred";

    /**
     * A row, how far it has got among its partners, and whether it has matched so far. A position has up to 60 bits.
     */
    record Task(Row row, long position, boolean matched) {
        static Task of(Row row) {
            return new Task(row, 0, false);
        }
    }

    private final OperatorContext context;
    private final TimeBuffer buffer;
    private final List<Task> added = new ArrayList<>();

    DeferredProbes(OperatorContext context, Side side) {
        this.context = context;
        this.buffer = context.buffer(side.input(), NAME, false);
    }

    /**
     * Wraps an output so that each row counts towards the commit's memory limit. A wide row with many partners is
     * written out once for each of them.
     */
    static Consumer<Row> weighed(OperatorContext context, Consumer<Row> out) {
        return row -> {
            context.hold(row.variableBytes());
            out.accept(row);
        };
    }

    boolean isEmpty() {
        return buffer.rows() == 0;
    }

    /** Starts a step, and discards any tasks that a failed transaction added. */
    void begin() {
        added.clear();
    }

    void add(Task task) {
        added.add(task);
    }

    /** Stores the tasks that were added in this step. */
    void end() {
        if (added.isEmpty()) {
            return;
        }
        if (buffer.keepFrom() != Times.BEGINNING) {
            buffer.reopen();
        }
        buffer.open(added.size(), 0);
        added.forEach(task -> buffer.wantToAdd(task.row().id()));
        context.fetch();
        // The position and the flag are stored in place of a time.
        added.forEach(
                task -> buffer.add(task.row().id(), task.position() * 2 + (task.matched() ? 1 : 0), task.row(), false));
        added.clear();
    }

    /** Removes and returns as many tasks as fit in the commit. */
    List<Task> take() {
        List<Task> tasks = new ArrayList<>();
        if (!isEmpty()) {
            buffer.expire(Times.END, (row, time) -> tasks.add(new Task(row, time / 2, time % 2 == 1)));
        }
        return tasks;
    }

    /**
     * Runs tasks by index until the commit is full, and defers the rest again. The first always runs, so that each
     * commit makes progress.
     */
    void resume(List<Task> tasks, IntConsumer run) {
        begin();
        for (int i = 0; i < tasks.size(); i++) {
            if (i > 0 && context.isFull()) {
                add(tasks.get(i));
            } else {
                run.accept(i);
            }
        }
        end();
    }
}
