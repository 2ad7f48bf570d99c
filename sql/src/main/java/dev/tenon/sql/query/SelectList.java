package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.plan.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Names the fields of a result. No two share a name, since a JSON object would lose one. */
final class SelectList {
    /** {@code owner} is the alias to put before a name that is taken; {@code chosen} is set by AS. */
    private record Entry(String owner, String name, Expr value, boolean chosen) {}

    private SelectList() {}

    static List<Plan.Selected> bind(List<Select.Item> items, Scope scope, ExpressionBinder binder) {
        List<Entry> entries = new ArrayList<>();
        Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Select.Item item : items) {
            if (item instanceof Select.Value value) {
                entries.add(entry(value, scope, binder, taken));
            } else if (item instanceof Select.Star star) {
                for (Scope.Field field : scope.star(star.qualifier())) {
                    entries.add(new Entry(field.owner(), field.name(), field.value(), false));
                }
            }
        }
        // All free names are assigned before any is generated, so that a generated name cannot displace one.
        BitSet clashes = new BitSet();
        for (int i = 0; i < entries.size(); i++) {
            clashes.set(i, !entries.get(i).chosen() && !taken.add(entries.get(i).name()));
        }
        List<Plan.Selected> selected = new ArrayList<>();
        Map<String, Integer> numbers = new HashMap<>();
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            String name = entry.name();
            if (clashes.get(i)) {
                String stem = entry.owner().isEmpty() ? name : entry.owner() + "_" + name;
                name = stem;
                while (!taken.add(name)) {
                    name = stem + "_" + (numbers.merge(stem, 1, Integer::sum) + 1);
                }
            }
            selected.add(new Plan.Selected(name, entry.value()));
        }
        return List.copyOf(selected);
    }

    private static Entry entry(Select.Value item, Scope scope, ExpressionBinder binder, Set<String> taken) {
        Expr value = binder.value(item.node());
        Token alias = item.alias();
        if (alias != null) {
            if (!taken.add(alias.text())) {
                throw new QueryError(
                        QueryError.Code.AMBIGUOUS_NAME,
                        alias.offset(),
                        "two fields of the result are called " + alias.text(),
                        "give one another name");
            }
            return new Entry("", alias.text(), value, true);
        }
        if (item.node() instanceof SqlNode.Name name) {
            return new Entry(scope.field(name).owner(), name.name().text(), value, false);
        }
        return new Entry("", item.written(), value, false);
    }
}
