package dev.tenon.sql.explain;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.AsOfJoin;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.KeyPart;
import dev.tenon.core.plan.OverAggregate;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.plan.TimeOrdered;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** The nodes that go in the order of time, in plain words: what they keep, until when, and when rows come out. */
final class OrderNotes {
    private OrderNotes() {}

    static Tree of(TimeOrdered node, List<Tree> inputs) {
        List<String> notes = new ArrayList<>();
        notes.add(key(node.keyOf(0).stream().map(Expr::sql).collect(Collectors.joining(", "))));
        notes.add("order: " + node.order().text(node.input(), Expr::sql) + ", and then the rows' own values");
        String passed = passes(node.input().columns().get(node.order().time()), node.lagMicros());
        Slot end = node.timeInKey();
        String withKey = end == null
                ? "for ever, so the state grows with the number of keys"
                : "until " + passes(end, node.input().times().lagMicros(end.index()));
        if (node instanceof OverAggregate over) {
            over.functions().forEach(function -> notes.add("value: " + function.text(Expr::sql)));
            notes.add("kept: each row until " + passed + "; it comes out then, and is final");
            OptionalLong reach = over.reachMicros();
            notes.add(
                    reach.isPresent()
                            ? "kept: a key's inputs while they are in a frame, and the key until "
                                    + PlanNames.span(reach.getAsLong()) + " after its last row"
                            : "kept: each key's running values, and the inputs in its frames, " + withKey);
            return new Tree("OVER", notes, inputs);
        }
        OptionalLong retention = node.retentionMicros();
        notes.add("kept: each key's earliest row until " + passed + "; it comes out then, and is final");
        notes.add("kept: the key, "
                + (retention.isPresent() && end == null
                        ? "for the retention of " + PlanNames.span(retention.getAsLong())
                                + " from then; after that, a row of it is first again"
                        : withKey + (end == null ? "; retention: at the top of the file bounds it" : "")));
        return new Tree("FIRST OF EACH KEY", notes, inputs);
    }

    static Tree of(Plan plan, AsOfJoin join, List<Tree> inputs) {
        String right = PlanNames.rows(plan, join.right());
        List<String> notes = new ArrayList<>();
        notes.add(key(KeyPart.text(join.key(), Expr::sql)));
        notes.add("match: the latest row with " + join.timeText(Expr::sql));
        if (join.leftCanMatch() != null) {
            notes.add("only if: " + join.leftCanMatch().sql());
        }
        notes.add("kept: each row of %s until %s; it comes out then, and is final"
                .formatted(
                        PlanNames.rows(plan, join.left()),
                        passes(join.left().columns().get(join.leftTime()), join.lagMicros(Side.RIGHT))));
        notes.add("kept: a row of %s until the watermark passes a later one of its key".formatted(right)
                + (join.furthestMicros().isPresent()
                        ? ", or it is too old to match"
                        : "; each key's latest stays for ever, so the state grows with the number of keys"));
        return new Tree(join.type() == JoinType.LEFT ? "ASOF LEFT JOIN" : "ASOF JOIN", notes, inputs);
    }

    private static String key(String text) {
        return text.isEmpty() ? "key: none, so one shard has all the rows" : "key: " + text;
    }

    private static String passes(Slot time, long lagMicros) {
        long shown = PlanNames.roundedLag(lagMicros);
        return "the watermark passes " + time.sql() + (shown > 0 ? " + " + PlanNames.span(shown) : "");
    }
}
