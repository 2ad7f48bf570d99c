package dev.tenon.sql.explain;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.FlinkDifferences;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Expectation;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import java.util.ArrayList;
import java.util.List;

/** Where a pipeline's own expressions would give another answer in Flink. */
final class FlinkNotes {
    private FlinkNotes() {}

    /** Returns a section of the explanation, or empty text if nothing differs. */
    static String of(Pipeline pipeline) {
        List<Expr> all = new ArrayList<>();
        pipeline.plan().nodes().forEach(node -> all.addAll(node.expressions()));
        for (Feed feed : pipeline.feeds()) {
            for (Column column : feed.schema().columns()) {
                if (column.reads() instanceof Column.Computed computed) {
                    all.add(computed.expr());
                }
            }
        }
        for (Expectation expectation : pipeline.expectations()) {
            if (expectation.rule() instanceof Expectation.Check check) {
                all.add(check.condition());
            }
        }
        List<String> notes = FlinkDifferences.in(all);
        return notes.isEmpty() ? "" : "\n" + new Tree("as in Spark, and unlike Flink", notes, List.of()).draw();
    }
}
