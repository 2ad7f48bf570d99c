package dev.tenon.core.plan;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Slot;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** Prunes one join, and works out which columns of each side it stores. */
final class JoinPruning {
    private final Join join;
    private final Pruner pruner;
    private final int width;

    /** The columns of a pair that the condition or a later node reads. */
    private final BitSet needed;

    JoinPruning(Join join, BitSet needed, Pruner pruner) {
        this.join = join;
        this.pruner = pruner;
        this.width = join.left().width();
        this.needed = Pruner.read(
                join.type().givesPairs() ? needed : needed.get(0, width),
                Stream.ofNullable(join.condition()).toList());
    }

    Pruned pruned() {
        BitSet ofLeft = stored(Side.LEFT, needed.get(0, width));
        BitSet ofRight =
                stored(Side.RIGHT, needed.get(width, width + join.right().width()));
        Pruned left = prune(join.left(), ofLeft);
        Pruned right = prune(join.right(), ofRight);
        List<Integer> pair = new ArrayList<>(left.kept());
        right.kept().forEach(column -> pair.add(column < 0 ? -1 : width + column));
        List<Slot> columns = new ArrayList<>(left.node().columns());
        right.node().columns().forEach(column -> columns.add(column.at(columns.size())));
        Expr condition = join.condition();
        Join narrow = new Join(
                pruner.nextNumber(),
                join.type(),
                form(left, right),
                join.key().stream()
                        .map(part -> new KeyPart(left.move(part.left()), right.move(part.right()), part.nullSafe()))
                        .toList(),
                condition == null
                        ? null
                        : condition.moved(
                                slot -> columns.get(pair.indexOf(slot.index())).named(slot.sql())),
                input(join.left(), left, ofLeft),
                input(join.right(), right, ofRight));
        return join.type().givesPairs()
                ? new Pruned(narrow, pair)
                : left.followedBy(narrow, join.left().node());
    }

    private BitSet stored(Side side, BitSet readLater) {
        List<Expr> read = new ArrayList<>(join.keyOf(side.input()));
        if (join.form() instanceof JoinForm.WithTable) {
            // A row that waits for its table is tested again.
            Stream.ofNullable(join.input(side).canMatch()).forEach(read::add);
        }
        return Pruner.read(readLater, read);
    }

    private Pruned prune(Join.Input input, BitSet stored) {
        return pruner.input(
                input.node(),
                Pruner.read(stored, Stream.ofNullable(input.canMatch()).toList()));
    }

    private static Join.Input input(Join.Input before, Pruned pruned, BitSet storedBefore) {
        Node node = pruned.node();
        BitSet stored = new BitSet();
        storedBefore.stream().map(pruned::move).forEach(stored::set);
        node.timeColumns().forEach(stored::set);
        node.scans().forEach(scan -> node.timeOf(scan).ifPresent(stored::set));
        return new Join.Input(
                node,
                pruned.moveIfAny(before.canMatch()),
                stored.stream().boxed().toList());
    }

    private JoinForm form(Pruned left, Pruned right) {
        JoinForm form = join.form();
        if (form instanceof JoinForm.Interval interval) {
            return new JoinForm.Interval(
                    left.move(interval.leftTime()), right.move(interval.rightTime()), interval.bound());
        } else if (form instanceof JoinForm.Window window) {
            return new JoinForm.Window(
                    left.move(window.leftTime()), right.move(window.rightTime()), window.sizeMicros());
        } else if (form instanceof JoinForm.Temporal temporal) {
            return new JoinForm.Temporal(left.move(temporal.leftTime()), left.move(temporal.tableKey()));
        } else if (form instanceof JoinForm.Lookup lookup) {
            List<Expr> tableKey = lookup.tableKey();
            return new JoinForm.Lookup(tableKey == null ? null : left.move(tableKey));
        }
        return form;
    }
}
