package dev.tenon.state.header;

import dev.tenon.core.expr.Slot;
import dev.tenon.core.operator.Digests;
import dev.tenon.core.plan.Join;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Property;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Stateful;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.spec.Table;
import dev.tenon.state.codec.RowLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What stored rows mean: for each operator and feed, the properties that decided which rows were kept and how, and the
 * columns that each buffer and table stores. It is stored beside the rows, so that a changed query is never run on
 * state that it does not fit.
 *
 * @param parts by their ids
 * @param layouts for each buffer and table, its stored columns in order, as {@link StoredColumns} marks them
 */
public record StateDescriptor(Map<String, DescriptorPart> parts, Map<String, List<String>> layouts) {
    /** The name of the map in which the descriptor is stored. */
    public static final String MAP = "definition";

    private static final Property NONE = new Property("", "none", null);

    public static byte[] field() {
        return new byte[] {'d'};
    }

    /** The result of checking a query against stored state, with the new descriptor unless an edit needs a rebuild. */
    public record Fit(StateDescriptor descriptor, List<DescriptorChange> edits) {
        /** Returns a description of each edit that needs a rebuild. */
        public List<String> misfits() {
            return edits.stream()
                    .filter(DescriptorChange::needsRebuild)
                    .map(DescriptorChange::text)
                    .toList();
        }
    }

    /** The name of an input's main buffer, and of the layout that all its buffers have. */
    public static String bufferName(Stateful node, int input) {
        return node.number() + (input == 0 ? "L" : "R");
    }

    /** The name of another buffer of the same input. */
    public static String bufferName(String main, String name) {
        return name.isEmpty() ? main : main + " " + name;
    }

    public static String layoutName(String table) {
        return "table " + table;
    }

    public static StateDescriptor of(Pipeline pipeline) {
        Plan plan = pipeline.plan();
        Map<String, List<String>> layouts = new TreeMap<>();
        for (Stateful node : plan.all(Stateful.class)) {
            for (int input = 0; input < node.inputs().size(); input++) {
                if (node instanceof Join && node.buffers(input)) {
                    List<String> names = columnNames(node.inputs().get(input));
                    layouts.put(
                            bufferName(node, input),
                            node.storedColumns(input).stream().map(names::get).toList());
                }
            }
        }
        pipeline.tables().forEach(table -> layouts.put(layoutName(table.name()), columnNames(table)));
        layouts.put(
                StoredColumns.DECLARED,
                pipeline.sources().stream()
                        .flatMap(source -> columnNames(source).stream())
                        .map(StoredColumns::untyped)
                        .sorted()
                        .toList());
        return new StateDescriptor(DescriptorPart.of(pipeline), layouts);
    }

    /** Creates a descriptor with a single part that has each property under its label, as the first format did. */
    public static StateDescriptor flat(Map<String, Property> properties) {
        return new StateDescriptor(Map.of("", new DescriptorPart("", List.of(), properties)), Map.of());
    }

    /** The properties of all parts, by their labels. */
    public Map<String, Property> properties() {
        Map<String, Property> all = new LinkedHashMap<>();
        parts.values()
                .forEach(part -> part.properties().forEach((name, property) -> all.put(part.label(name), property)));
        return all;
    }

    /** Checks whether a pipeline can run on this state. An empty buffer or table may have any columns. */
    public Fit fit(Pipeline pipeline, int storedShards, Predicate<String> isEmpty) {
        StateDescriptor wanted = of(pipeline);
        List<DescriptorChange> edits = editsOfParts(
                wanted, pipeline.plan().all(Stateful.class).stream().allMatch(Join.class::isInstance));
        if (storedShards != pipeline.shards()) {
            edits.add(DescriptorChange.rebuild(DescriptorChange.wasAndIs(
                    "shards", String.valueOf(storedShards), String.valueOf(pipeline.shards()))));
        }
        if (edits.stream().anyMatch(DescriptorChange::needsRebuild)) {
            return new Fit(this, edits);
        }
        List<String> read = pipeline.plan().all(Scan.class).stream()
                .flatMap(scan -> columnNames(scan).stream())
                .toList();
        StoredColumns columns = new StoredColumns(layouts, read, storedShards, isEmpty);
        StateDescriptor merged = new StateDescriptor(wanted.parts, columns.merge(wanted.layouts));
        edits.addAll(columns.edits());
        edits.addAll(ColumnOrigins.edits(properties(), pipeline));
        return new Fit(merged, edits);
    }

    /**
     * Compares the parts of two descriptors. Parts with the same id are compared directly. For any other part,
     * properties are looked up by label. An older state has only labels, and they also show what has changed when an
     * operator reads different feeds.
     */
    private List<DescriptorChange> editsOfParts(StateDescriptor wanted, boolean onlyJoins) {
        List<DescriptorChange> edits = new ArrayList<>();
        // A property that reads the same has changed through the definition of a column, which another edit names.
        List<DescriptorChange> consequences = new ArrayList<>();
        Map<String, Property> byLabel = properties();
        wanted.parts.forEach((id, part) -> {
            DescriptorPart stored = parts.get(id);
            Set<String> names = new LinkedHashSet<>(part.properties().keySet());
            names.addAll(stored == null ? Set.of() : stored.properties().keySet());
            for (String name : names) {
                String label = part.label(name);
                Property before = stored == null
                        ? byLabel.get(label)
                        : stored.properties().getOrDefault(name, NONE);
                if (before != null && !ColumnOrigins.isOne(label)) {
                    Property after = part.properties().getOrDefault(name, NONE);
                    DescriptorChange.between(label, before, after)
                            .ifPresent(before.text().equals(after.text()) ? consequences::add : edits::add);
                }
            }
        });
        if (edits.stream().noneMatch(DescriptorChange::needsRebuild)) {
            edits.addAll(consequences);
        }
        boolean hasReason = edits.stream().anyMatch(DescriptorChange::needsRebuild);
        // The first format recorded no graph. It had only joins, and their labels have been compared.
        boolean isComparedByLabels = parts.containsKey("") && onlyJoins;
        if (!hasReason && !isComparedByLabels && !graph().equals(wanted.graph())) {
            edits.add(DescriptorChange.rebuild(
                    DescriptorChange.wasAndIs("the plan", graph().isEmpty() ? "another" : graph(), wanted.graph())));
        }
        return edits;
    }

    /** Each operator with its inputs, in the order of the numbers under which they keep their state. */
    private String graph() {
        return parts.entrySet().stream()
                .filter(part -> !part.getValue().inputs().isEmpty())
                .map(part -> part.getKey() + " of "
                        + String.join(" and ", part.getValue().inputs()))
                .collect(Collectors.joining("; "));
    }

    /**
     * Returns how an input's rows are stored and sent. Only a join's layout outlives an edit of its columns. Those of
     * any other node are among its properties, since it puts them into its entries as it sees fit.
     */
    public RowLayout layout(Stateful node, int input) {
        if (!(node instanceof Join)) {
            return new RowLayout(
                    node.storedColumns(input).stream()
                            .mapToInt(Integer::intValue)
                            .toArray(),
                    node.inputs().get(input).columns().size());
        }
        return layout(bufferName(node, input), columnNames(node.inputs().get(input)));
    }

    public RowLayout layout(Table table) {
        return layout(layoutName(table.name()), columnNames(table));
    }

    /** Returns a digest of the descriptor. It leaves out the properties' texts, so a new alias does not change it. */
    public long digest() {
        StringBuilder all = new StringBuilder(graph());
        new TreeMap<>(properties())
                .forEach((label, property) -> all.append(label).append('\0').append(property.signature()));
        return Digests.of(all.append(new TreeMap<>(layouts)).toString());
    }

    private RowLayout layout(String name, List<String> slotNames) {
        List<String> stored = layouts.getOrDefault(name, List.of());
        return new RowLayout(
                stored.stream()
                        .map(StoredColumns::nameOf)
                        .mapToInt(slotNames::indexOf)
                        .toArray(),
                slotNames.size());
    }

    /**
     * Names a node's columns, as in {@code 0 orders.id (string)}, where the number is the scan's position. A column that
     * no scan gives is named as in {@code computed: total (long)}, with a count if an earlier one has that name.
     */
    private static List<String> columnNames(Node node) {
        Map<Integer, String> feeds = new HashMap<>();
        node.scans().forEach(scan -> feeds.put(scan.position(), scan.feed().name()));
        Map<String, Integer> uses = new HashMap<>();
        List<String> names = new ArrayList<>();
        for (Slot column : node.columns()) {
            String name = column.relation() < 0
                    ? StoredColumns.COMPUTED + column.column()
                    : column.relation() + " " + feeds.get(column.relation()) + "." + column.column();
            int use = uses.merge(name, 1, Integer::sum);
            names.add(
                    (use == 1 ? name : name + " #" + use) + " (" + column.type().label() + ")");
        }
        return names;
    }

    private static List<String> columnNames(Feed feed) {
        return feed.schema().columns().stream()
                .map(column ->
                        feed.name() + "." + column.name() + " (" + column.type().label() + ")")
                .toList();
    }
}
