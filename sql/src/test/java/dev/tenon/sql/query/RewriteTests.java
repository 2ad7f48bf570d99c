package dev.tenon.sql.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.plan.Filter;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.JoinForm;
import dev.tenon.core.plan.JoinType;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Column;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Random chains: the plan, run as a batch on the slots that it keeps, gives what the query as written does. */
class RewriteTests {
    private static final List<String> WHERES = List.of(
            "%s.k > 0",
            "%s.k IS NULL",
            "%s.id IS NOT NULL",
            "%s.k <= %s.k",
            "COALESCE(%s.k, 1) = 1",
            "(%s.k = 1 OR %s.k = 0)",
            "NOT (%s.k = 1 AND %s.amount = 1)",
            "%s.amount <=> %s.amount");
    private static final int COLUMNS = 5;

    @Test
    void planningChangesNoResult() {
        int results = 0;
        for (long seed = 0; seed < 600; seed++) {
            results += check(seed);
        }
        assertThat(results).isGreaterThan(1000);
    }

    private static int check(long seed) {
        Random random = new Random(seed);
        List<Object[]> rows = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            Long key = i == 0 ? null : Long.valueOf(random.nextInt(2));
            rows.add(new Object[] {
                "r" + i, key, BigDecimal.valueOf(random.nextInt(2)), random.nextInt(6) * 1_000_000L, null
            });
        }
        List<Column> wide = new ArrayList<>();
        for (String alias : List.of("a", "b", "c", "d")) {
            Shop.ORDERS
                    .schema()
                    .columns()
                    .forEach(column -> wide.add(Column.of(alias + "_" + column.name(), column.type())));
        }
        List<String> visible = new ArrayList<>(List.of("a"));
        StringBuilder from = new StringBuilder(" FROM orders a");
        List<Object[]> expected = place(rows, List.of(0, 1, 2, 3, 4), 0, wide.size());
        for (int right = 1; right < 4; right++) {
            String alias = "abcd".substring(right, right + 1);
            JoinType type = pick(random, List.copyOf(EnumSet.range(JoinType.INNER, JoinType.ANTI)));
            String on =
                    "%1$s.k = %2$s.k AND %1$s.ts > %3$s.ts - INTERVAL 9 SECONDS AND %1$s.ts <= %4$s.ts + INTERVAL %5$d SECONDS"
                            .formatted(
                                    alias,
                                    pick(random, visible),
                                    pick(random, visible),
                                    pick(random, visible),
                                    random.nextInt(4));
            visible.add(alias);
            on += random.nextBoolean() ? " AND " + condition(random, visible) : "";
            from.append(" %s JOIN orders %s ON %s".formatted(type, alias, on));
            Expr test = QueryPlanner.expression(on.replace('.', '_'), wide);
            expected = join(
                    type,
                    expected,
                    place(rows, List.of(0, 1, 2, 3, 4), right * COLUMNS, wide.size()),
                    (l, r) -> holds(test, merge(l, r)));
            if (type.endsAtFirstMatch(Side.LEFT)) {
                visible.remove(alias);
            }
        }
        String where =
                random.nextInt(4) == 0 ? "TRUE" : condition(random, visible) + " AND " + condition(random, visible);
        String ids = visible.stream().map(alias -> "NVL(" + alias + ".id, '-')").collect(Collectors.joining(" || "));
        String sql = "SELECT " + ids + from + " WHERE " + where;
        List<Object> wanted = project(
                expected,
                QueryPlanner.expression(where.replace('.', '_'), wide),
                QueryPlanner.expression(ids.replace('.', '_'), wide));
        assertThat(run(Shop.plan(sql), rows)).as("seed %d: %s", seed, sql).containsExactlyInAnyOrderElementsOf(wanted);
        return wanted.size();
    }

    private static List<Object> run(Plan plan, List<Object[]> rows) {
        return project(
                run(plan.result().input(), rows), null, plan.select().get(0).expr());
    }

    private static List<Object[]> run(Node node, List<Object[]> rows) {
        if (node instanceof Scan scan) {
            return place(rows, scan.projection(), 0, scan.columns().size()).stream()
                    .filter(row -> holds(scan.filter(), row))
                    .toList();
        }
        List<Object[]> input = run(node.inputs().get(0), rows);
        if (!(node instanceof Join join)) {
            return input.stream()
                    .filter(row -> !(node instanceof Filter filter) || holds(filter.condition(), row))
                    .toList();
        }
        int offset = join.left().width();
        int width = offset + join.right().width();
        List<Integer> stored = new ArrayList<>(join.left().storedColumns());
        join.right().storedColumns().forEach(index -> stored.add(offset + index));
        List<Object[]> lefts =
                input.stream().map(row -> Arrays.copyOf(row, width)).toList();
        List<Integer> all = IntStream.range(0, width - offset).boxed().toList();
        List<Object[]> rights = place(run(join.right().node(), rows), all, offset, width);
        return join(join.type(), lefts, rights, (l, r) -> matches(join, l, r, only(merge(l, r), stored))).stream()
                .map(row -> Arrays.copyOf(only(row, stored), join.columns().size()))
                .toList();
    }

    private static boolean matches(Join join, Object[] left, Object[] placedRight, Object[] pair) {
        Object[] right = Arrays.copyOfRange(placedRight, join.left().width(), pair.length);
        Object[] storedRight = only(right, join.right().storedColumns());
        JoinForm.Interval form = (JoinForm.Interval) join.form();
        return holds(join.left().canMatch(), left)
                && holds(join.right().canMatch(), right)
                && pair[form.leftTime()] instanceof Long earlier
                && (Long) storedRight[form.rightTime()] - earlier
                        >= form.bound().lowMicros()
                && (Long) storedRight[form.rightTime()] - earlier
                        <= form.bound().highMicros()
                && join.key().stream().allMatch(part -> {
                    Object value = part.left().evaluate(pair, new Failures());
                    return (value != null || part.nullSafe())
                            && Objects.equals(value, part.right().evaluate(storedRight, new Failures()));
                })
                && holds(join.condition(), pair);
    }

    private static List<Object[]> join(
            JoinType type,
            List<Object[]> lefts,
            List<Object[]> rights,
            BiFunction<Object[], Object[], Boolean> matches) {
        List<Object[]> out = new ArrayList<>();
        for (Object[] left : lefts) {
            List<Object[]> partners =
                    rights.stream().filter(right -> matches.apply(left, right)).toList();
            if (partners.isEmpty() ? type.emitsUnmatched(Side.LEFT) : type == JoinType.SEMI) {
                out.add(left);
            } else if (type != JoinType.ANTI) {
                partners.forEach(right -> out.add(merge(left, right)));
            }
        }
        if (type.emitsUnmatched(Side.RIGHT)) {
            rights.stream()
                    .filter(right -> lefts.stream().noneMatch(left -> matches.apply(left, right)))
                    .forEach(out::add);
        }
        return out;
    }

    private static List<Object[]> place(List<Object[]> rows, List<Integer> columns, int firstSlot, int width) {
        return rows.stream()
                .map(row -> {
                    Object[] placed = new Object[width];
                    for (int i = 0; i < columns.size(); i++) {
                        placed[firstSlot + i] = row[columns.get(i)];
                    }
                    return placed;
                })
                .toList();
    }

    private static List<Object> project(List<Object[]> rows, Expr where, Expr value) {
        return rows.stream()
                .filter(row -> holds(where, row))
                .map(row -> value.evaluate(row, new Failures()))
                .toList();
    }

    private static Object[] only(Object[] row, List<Integer> slots) {
        return IntStream.range(0, row.length)
                .mapToObj(i -> slots.contains(i) ? row[i] : null)
                .toArray();
    }

    private static Object[] merge(Object[] left, Object[] right) {
        return IntStream.range(0, left.length)
                .mapToObj(i -> left[i] != null ? left[i] : right[i])
                .toArray();
    }

    private static boolean holds(Expr condition, Object[] row) {
        return condition == null || condition.holds(row, new Failures());
    }

    private static String condition(Random random, List<String> aliases) {
        return pick(random, WHERES).formatted(pick(random, aliases), pick(random, aliases));
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
