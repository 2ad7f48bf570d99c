package dev.tenon.engine.header;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.format.ByteReader;
import dev.tenon.engine.format.ByteWriter;
import dev.tenon.engine.format.Layout;
import dev.tenon.join.plan.Node;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Scan;
import dev.tenon.join.plan.Stateful;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Digests;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * What stored rows mean: the traits of the query that decided which rows were kept and how, and the columns that each
 * buffer and table stores. It is stored beside the rows, so that a changed query is never run on state that it does
 * not fit.
 *
 * @param layouts for each buffer and table, its stored columns in order, as {@link StoredColumns} marks them
 */
public record Definition(Map<String, Trait> traits, Map<String, List<String>> layouts) {
    /** The map, and its field, in which it is stored. */
    public static final String MAP = "definition";

    public static byte[] field() {
        return new byte[] {'d'};
    }

    /** The signature is compared; the text is for people. */
    public record Trait(String signature, String text) {}

    /**
     * The outcome of holding a query against stored state.
     *
     * @param definition what the state's becomes, unless an edit needs a rebuild
     */
    public record Fit(Definition definition, List<Edit> edits) {
        /** Each names one edit that needs a rebuild. */
        public List<String> misfits() {
            return edits.stream()
                    .filter(edit -> edit.effect() == Edit.Effect.REBUILD)
                    .map(Edit::text)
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

    public static Definition of(Pipeline pipeline) {
        Plan plan = pipeline.plan();
        Map<String, List<String>> layouts = new TreeMap<>();
        for (Stateful node : plan.all(Stateful.class)) {
            for (int input = 0; input < node.inputs().size(); input++) {
                if (node.buffers(input)) {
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
        return new Definition(Traits.of(pipeline), layouts);
    }

    /**
     * Holds a pipeline against this state.
     *
     * @param isEmpty whether a buffer or table has no rows, and so may have any columns
     */
    public Fit fit(Pipeline pipeline, int storedShards, Predicate<String> isEmpty) {
        Definition wanted = of(pipeline);
        List<Edit> edits = new ArrayList<>(editsOfTraits(wanted.traits.keySet(), wanted.traits));
        if (storedShards != pipeline.shards()) {
            edits.add(Edit.of(
                    Edit.Effect.REBUILD,
                    Edit.wasAndIs("shards", String.valueOf(storedShards), String.valueOf(pipeline.shards()))));
        }
        if (edits.stream().anyMatch(edit -> edit.effect() == Edit.Effect.REBUILD)) {
            return new Fit(this, edits);
        }
        List<String> read = pipeline.plan().all(Scan.class).stream()
                .flatMap(scan -> columnNames(scan).stream())
                .toList();
        StoredColumns columns = new StoredColumns(layouts, read, storedShards, isEmpty);
        Definition merged = new Definition(wanted.traits, columns.merge(wanted.layouts));
        edits.addAll(columns.edits());
        edits.addAll(Readings.edits(traits, pipeline));
        return new Fit(merged, edits);
    }

    /** How the named traits, where this definition has them, differ from another's. */
    public List<Edit> editsOfTraits(Collection<String> names, Map<String, Trait> others) {
        List<Edit> edits = new ArrayList<>();
        for (String name : names) {
            Trait stored = traits.get(name);
            Trait other = requireNonNull(others.get(name));
            if (stored != null && !Readings.isOne(name) && !stored.signature().equals(other.signature())) {
                edits.add(Edit.ofTrait(name, stored, other));
            }
        }
        return edits;
    }

    public Layout layout(Stateful node, int input) {
        return layout(bufferName(node, input), columnNames(node.inputs().get(input)));
    }

    public Layout layout(Table table) {
        return layout(layoutName(table.name()), columnNames(table));
    }

    /** Leaves out the traits' texts, so that another alias is no change. */
    public long digest() {
        StringBuilder all = new StringBuilder();
        new TreeMap<>(traits)
                .forEach((name, trait) -> all.append(name).append('\0').append(trait.signature()));
        return Digests.of(all.append(new TreeMap<>(layouts)).toString());
    }

    public byte[] encode() {
        ByteWriter out = new ByteWriter(1024);
        out.each(
                traits.entrySet(),
                trait -> out.text(trait.getKey())
                        .text(trait.getValue().signature())
                        .text(trait.getValue().text()));
        out.each(layouts.entrySet(), layout -> out.text(layout.getKey()).each(layout.getValue(), out::text));
        return out.toArray();
    }

    public static Definition decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        Map<String, Trait> traits = new LinkedHashMap<>();
        for (int left = in.count(); left > 0; left--) {
            traits.put(in.text(), new Trait(in.text(), in.text()));
        }
        Map<String, List<String>> layouts = new TreeMap<>();
        for (int left = in.count(); left > 0; left--) {
            layouts.put(in.text(), in.each(in::text));
        }
        return new Definition(traits, layouts);
    }

    private Layout layout(String name, List<String> slotNames) {
        List<String> stored = layouts.getOrDefault(name, List.of());
        return new Layout(
                stored.stream()
                        .map(StoredColumns::nameOf)
                        .mapToInt(slotNames::indexOf)
                        .toArray(),
                slotNames.size());
    }

    /** As in {@code 0 orders.id (string)}, where the number is the scan's position. */
    private static List<String> columnNames(Node node) {
        Map<Integer, String> feeds = new HashMap<>();
        node.scans().forEach(scan -> feeds.put(scan.position(), scan.feed().name()));
        return node.columns().stream()
                .map(column -> column.relation() + " " + feeds.get(column.relation()) + "." + column.column() + " ("
                        + column.type().label() + ")")
                .toList();
    }

    private static List<String> columnNames(Feed feed) {
        return feed.schema().columns().stream()
                .map(column ->
                        feed.name() + "." + column.name() + " (" + column.type().label() + ")")
                .toList();
    }
}
