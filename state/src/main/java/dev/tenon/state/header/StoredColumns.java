package dev.tenon.state.header;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Reconciles the columns that a query needs with those that stored rows have. A column never changes its position. One
 * that is no longer filled gets a blank name. One that was declared and added later is marked with a plus, and is NULL
 * in older rows.
 */
final class StoredColumns {
    /** The name of the layout entry that lists every column that a source has ever declared. */
    static final String DECLARED = "declared";

    /** Starts the name of a column that the query computes. */
    static final String COMPUTED = "computed: ";

    private static final String ADDED = "+";

    private final Map<String, List<String>> stored;
    private final Set<String> used;
    private final boolean isSharded;
    private final Predicate<String> isEmpty;
    private final Set<DescriptorChange> edits = new LinkedHashSet<>();

    /** Starts from the stored layouts. {@code slots} holds the names of the columns that the query reads. */
    StoredColumns(Map<String, List<String>> stored, List<String> slots, int shards, Predicate<String> isEmpty) {
        this.stored = stored;
        this.used = slots.stream().map(StoredColumns::withoutRelation).collect(Collectors.toSet());
        this.isSharded = shards > 1;
        this.isEmpty = isEmpty;
    }

    static String nameOf(String marked) {
        return marked.startsWith(ADDED) ? marked.substring(ADDED.length()) : marked;
    }

    static String untyped(String column) {
        return column.substring(0, column.lastIndexOf(" ("));
    }

    Map<String, List<String>> merge(Map<String, List<String>> wanted) {
        Map<String, List<String>> merged = new TreeMap<>();
        wanted.forEach((name, needed) -> {
            List<String> before = stored.getOrDefault(name, List.of());
            if (name.equals(DECLARED)) {
                Set<String> all = new TreeSet<>(before);
                all.addAll(needed);
                merged.put(name, List.copyOf(all));
            } else {
                // Shards read each other's rows, so all must come to the same layout, whatever each has.
                merged.put(name, !isSharded && isEmpty.test(name) ? afresh(before, needed) : merge(before, needed));
            }
        });
        return merged;
    }

    /** Returns the changes that {@link #merge} has found. */
    Set<DescriptorChange> edits() {
        return edits;
    }

    /** Lays out an empty buffer or table anew. Added columns stay marked, for running replicas that lack them. */
    private List<String> afresh(List<String> before, List<String> needed) {
        List<String> after = new ArrayList<>();
        needed.forEach(slot -> after.add(before.contains(ADDED + slot) || isNew(slot) ? ADDED + slot : slot));
        before.stream()
                .filter(column -> column.startsWith(ADDED) && !after.contains(column))
                .forEach(after::add);
        return after;
    }

    /** Whether a source's column is newly declared. A table's never is, since its old rows would never expire. */
    private boolean isNew(String slot) {
        List<String> declared = stored.get(DECLARED);
        String column = withoutRelation(slot);
        return !column.equals(slot) && declared != null && !declared.contains(untyped(column));
    }

    private List<String> merge(List<String> before, List<String> needed) {
        List<String> after = new ArrayList<>();
        before.forEach(column -> after.add(needed.contains(column) || column.startsWith(ADDED) ? column : ""));
        for (String slot : needed) {
            String column = withoutRelation(slot);
            if (before.contains(slot)
                    || before.contains(ADDED + slot)
                    || !(used.contains(column) || slot.startsWith(COMPUTED))) {
                continue;
            }
            if (!isSharded && isNew(slot)) {
                after.add(ADDED + slot);
                String text = "the rows that are kept now have NULL for the new column " + untyped(column);
                edits.add(new DescriptorChange(DescriptorChange.Effect.FROM_NOW, text, 0));
            } else {
                edits.add(DescriptorChange.rebuild("the stored rows lack the column " + column));
            }
        }
        return after;
    }

    private static String withoutRelation(String slot) {
        return slot.replaceFirst("^\\d+ ", "");
    }
}
