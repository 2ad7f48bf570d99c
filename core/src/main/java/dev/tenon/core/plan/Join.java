package dev.tenon.core.plan;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins two inputs. A pair has the left row's columns and then the right row's. A semi or anti join gives the left row
 * alone, a mark join adds its answer, and every other join gives pairs.
 *
 * @param key never empty
 * @param condition the rest of the ON, tested on each pair; it leaves out only what the key, the form and the two
 *     inputs' {@code canMatch} already ensure
 */
public record Join(
        int number,
        JoinType type,
        JoinForm form,
        List<KeyPart> key,
        @Nullable Expr condition,
        Input left,
        Input right) implements Stateful {
    /**
     * One side of a join.
     *
     * @param canMatch the part of the ON that reads this side alone; a row that fails it is never kept
     * @param storedColumns see {@link Stateful#storedColumns}; each feed's time column is among them
     */
    public record Input(Node node, @Nullable Expr canMatch, List<Integer> storedColumns) {
        public int width() {
            return node.columns().size();
        }

        private Input over(Node other) {
            return new Input(other, canMatch, storedColumns);
        }
    }

    public Input input(Side side) {
        return side == Side.LEFT ? left : right;
    }

    /** The first scan under one side. For the right side of a join with a table, that is the table's. */
    public Scan scan(Side side) {
        return input(side).node().scans().get(0);
    }

    /** How far the time by which a side is joined can trail the watermark; 0 where there is none. */
    public long lagMicros(Side side) {
        if (form instanceof JoinForm.Timed timed) {
            return input(side).node().times().lagMicros(timed.time(side));
        }
        return form instanceof JoinForm.Temporal temporal && side == Side.LEFT
                ? left.node().times().lagMicros(temporal.leftTime())
                : 0;
    }

    /**
     * Returns the partitioning that a side's rows need to meet their partners, unless every shard has the whole table.
     */
    public Partitioning requires(Side side) {
        boolean nullsMatch = key.stream().anyMatch(KeyPart::nullSafe);
        if (form instanceof JoinForm.WithTable lookup) {
            // A part of a table's key can also be fixed by a constant, in the condition.
            List<Expr> tableKey = lookup.tableKey();
            return side == Side.RIGHT || tableKey == null
                    ? Partitioning.ANY
                    : new Partitioning(tableKey, nullsMatch || isNullSafe(condition));
        }
        return new Partitioning(keyOf(side.input()), nullsMatch);
    }

    @Override
    public Partitioning requires(int input) {
        return requires(Side.ofInput(input));
    }

    @Override
    public List<Expr> expressions() {
        return Stream.concat(
                        key.stream().flatMap(part -> Stream.of(part.left(), part.right())),
                        Stream.ofNullable(condition))
                .toList();
    }

    @Override
    public Pruned prune(BitSet needed, Pruner pruner) {
        return new JoinPruning(this, needed, pruner).pruned();
    }

    private static boolean isNullSafe(@Nullable Expr condition) {
        return condition instanceof Call call
                && (call.op() == Op.NULL_SAFE_EQUAL
                        || (call.op() == Op.AND && call.arguments().stream().anyMatch(Join::isNullSafe)));
    }

    @Override
    public List<Node> inputs() {
        return List.of(left.node(), right.node());
    }

    @Override
    public Node withInputs(List<Node> others) {
        return new Join(number, type, form, key, condition, left.over(others.get(0)), right.over(others.get(1)));
    }

    @Override
    public List<Slot> columns() {
        List<Slot> columns = new ArrayList<>(left.node().columns());
        if (type.givesPairs()) {
            right.node().columns().forEach(column -> columns.add(column.at(columns.size())));
        } else if (type == JoinType.MARK) {
            String sql = "EXISTS (" + CallSyntax.name(scan(Side.RIGHT).alias()) + ")";
            columns.add(new Slot(columns.size(), Type.BOOLEAN, -1, "exists " + (number + 1), sql));
        }
        return columns;
    }

    /** Only a join that gives each left row at most once keeps the left key. */
    @Override
    public List<Integer> uniqueKey() {
        boolean once = !type.givesPairs() || (form instanceof JoinForm.WithTable lookup && lookup.tableKey() != null);
        return once ? left.node().uniqueKey() : List.of();
    }

    @Override
    public EventTimes times() {
        EventTimes ofLeft = left.node().times();
        if (form instanceof JoinForm.Timed timed) {
            EventTimes ofRight = right.node().times();
            TimeBound bound = timed.bound();
            EventTimes held = ofLeft.held(timed.leftTime(), ofRight.lagMicros(timed.rightTime()) + bound.highMicros());
            EventTimes rightHeld =
                    ofRight.held(timed.rightTime(), ofLeft.lagMicros(timed.leftTime()) - bound.lowMicros());
            return type.givesPairs()
                    ? held.beside(timed.leftTime(), rightHeld, timed.rightTime(), left.width(), bound)
                    : held;
        } else if (form instanceof JoinForm.Temporal temporal) {
            return ofLeft.held(temporal.leftTime(), 0);
        }
        return form instanceof JoinForm.Retention ? EventTimes.NONE : ofLeft;
    }

    /**
     * Keeps the left input's partitioning where that still holds. An unmatched left row can come from any shard, and an
     * unmatched right row has NULL in the left columns.
     */
    @Override
    public Partitioning partitioning() {
        Partitioning met = left.node() instanceof Exchange exchange
                ? exchange.target()
                : left.node().partitioning();
        return type.emitsUnmatched(Side.LEFT) || !met.keys().stream().allMatch(Slot.class::isInstance)
                ? Partitioning.ANY
                : new Partitioning(met.keys(), false);
    }

    /** Ignores updates of a table, because the result of a lookup is never revised. */
    @Override
    public boolean isUpdating() {
        return left.node().isUpdating()
                || (!(form instanceof JoinForm.WithTable) && right.node().isUpdating());
    }

    @Override
    public String kind() {
        return "join";
    }

    @Override
    public Map<String, Property> properties() {
        Map<String, Property> properties = new LinkedHashMap<>();
        properties.put("type", Property.of(type.name()));
        properties.put("form", describeForm());
        List<Slot> times = unnamedTimes();
        if (!times.isEmpty()) {
            properties.put(
                    "times", Property.spelt(spell -> times.stream().map(spell).collect(Collectors.joining(" and "))));
        }
        properties.put("key", Property.spelt(spell -> KeyPart.text(key, spell)));
        properties.put("condition", Property.of(condition));
        properties.put("condition on the left side", Property.of(left.canMatch()));
        properties.put("condition on the right side", Property.of(right.canMatch()));
        return properties;
    }

    /** Returns the times by which rows are kept, unless the form's own description already says which they are. */
    private List<Slot> unnamedTimes() {
        if (form instanceof JoinForm.Timed timed) {
            Slot ofLeft = left.node().columns().get(timed.leftTime());
            Slot ofRight = right.node().columns().get(timed.rightTime());
            boolean named = ofLeft.relation() >= 0
                    && ofRight.relation() == scan(Side.RIGHT).position();
            return named ? List.of() : List.of(ofLeft, ofRight);
        }
        return form instanceof JoinForm.Temporal temporal
                ? Stream.of(left.node().columns().get(temporal.leftTime()))
                        .filter(time -> time.relation() < 0)
                        .toList()
                : List.of();
    }

    /**
     * Describes the form without a retention's length, which can change freely because rows store their arrival time.
     */
    private Property describeForm() {
        IntUnaryOperator scanOf = time -> left.node().columns().get(time).relation();
        if (form instanceof JoinForm.Interval interval) {
            return Property.of(new Property.Bound(interval.bound(), scanOf.applyAsInt(interval.leftTime())));
        } else if (form instanceof JoinForm.Window window) {
            return Property.of("a window of " + window.sizeMicros() + " microseconds on the time of input "
                    + (scanOf.applyAsInt(window.leftTime()) + 1));
        } else if (form instanceof JoinForm.Temporal temporal) {
            return Property.of("temporal, as of the time of input " + (scanOf.applyAsInt(temporal.leftTime()) + 1));
        }
        return Property.of(form instanceof JoinForm.Lookup ? "a lookup" : "a join with retention");
    }

    @Override
    public List<Expr> keyOf(int input) {
        return key.stream().map(part -> part.of(Side.ofInput(input))).toList();
    }

    @Override
    public List<Integer> storedColumns(int input) {
        return input(Side.ofInput(input)).storedColumns();
    }

    /**
     * Returns how far the watermark must pass a row's time before the row expires. For a retention join, it is how far
     * the wall clock must pass the row's arrival.
     */
    public long keepMicros(Side side) {
        if (form instanceof JoinForm.Interval interval) {
            return interval.bound().lastPartner(side, 0) + lagMicros(side.other());
        }
        return form instanceof JoinForm.Window window
                ? window.sizeMicros() + lagMicros(side.other())
                : retentionMicros().orElse(0);
    }

    @Override
    public long keepMicros() {
        return Math.max(0, Math.max(keepMicros(Side.LEFT), keepMicros(Side.RIGHT)));
    }

    @Override
    public OptionalLong retentionMicros() {
        return form instanceof JoinForm.Retention kept ? OptionalLong.of(kept.keepMicros()) : OptionalLong.empty();
    }

    @Override
    public boolean usesEventTime() {
        return !(form instanceof JoinForm.Lookup || form instanceof JoinForm.Retention);
    }
}
