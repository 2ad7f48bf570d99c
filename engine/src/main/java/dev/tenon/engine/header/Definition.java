package dev.tenon.engine.header;

import dev.tenon.engine.format.ByteReader;
import dev.tenon.engine.format.ByteWriter;
import dev.tenon.engine.format.Layout;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Relation;
import dev.tenon.join.plan.Side;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.join.spec.Table;
import dev.tenon.join.step.Digests;
import java.util.ArrayList;
import java.util.Collections;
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
 * @param layouts for each buffer and table, its stored columns in order; a blank one is no longer filled
 */
public record Definition(Map<String, Trait> traits, Map<String, List<String>> layouts) {
    /** The map, and its field, in which it is stored. */
    public static final String MAP = "definition";

    public static byte[] field() {
        return new byte[] {'d'};
    }

    /** The signature is compared; the text is for people. */
    public record Trait(String signature, String text) {}

    /** The outcome of holding a query against stored state. */
    public sealed interface Fit {}

    /** The query can go on with this state, whose definition becomes the one given. */
    public record Fits(Definition definition) implements Fit {}

    /** It cannot; each reason names one change. */
    public record Misfit(List<String> reasons) implements Fit {}

    public static String bufferName(int join, Side side) {
        return join + (side == Side.LEFT ? "L" : "R");
    }

    public static String layoutName(Table table) {
        return "table " + table.name();
    }

    public static Definition of(Pipeline pipeline) {
        Plan plan = pipeline.plan();
        Map<String, List<String>> layouts = new TreeMap<>();
        List<String> slotNames = slotNames(plan);
        for (int i = 0; i < plan.joins().size(); i++) {
            for (Side side : Side.values()) {
                if (side == Side.LEFT || plan.relations().get(i + 1).feed() instanceof Source) {
                    List<Integer> slots = plan.joins().get(i).input(side).storedSlots();
                    layouts.put(
                            bufferName(i, side),
                            slots.stream().map(slotNames::get).toList());
                }
            }
        }
        pipeline.tables().forEach(table -> layouts.put(layoutName(table), columnNames(table)));
        return new Definition(Traits.of(pipeline), layouts);
    }

    /** Holds a query against this state, in which only an empty buffer or table may gain columns. */
    public Fit fit(Definition wanted, Predicate<String> isEmpty) {
        List<String> reasons = new ArrayList<>();
        wanted.traits.forEach((name, trait) -> {
            Trait stored = traits.get(name);
            if (stored != null && !stored.signature().equals(trait.signature())) {
                reasons.add("%s was %s, and is now %s".formatted(name, stored.text(), trait.text()));
            }
        });
        if (!reasons.isEmpty()) {
            return new Misfit(reasons);
        }
        Map<String, List<String>> merged = new TreeMap<>();
        wanted.layouts.forEach((name, needed) -> {
            List<String> stored = isEmpty.test(name) ? needed : layouts.getOrDefault(name, List.of());
            needed.stream()
                    .filter(column -> !stored.contains(column))
                    .map(column -> "the stored rows lack the column " + column.replaceFirst("^\\d+ ", ""))
                    .filter(reason -> !reasons.contains(reason))
                    .forEach(reasons::add);
            merged.put(
                    name,
                    stored.stream()
                            .map(column -> needed.contains(column) ? column : "")
                            .toList());
        });
        return reasons.isEmpty() ? new Fits(new Definition(wanted.traits, merged)) : new Misfit(reasons);
    }

    public Layout layout(Plan plan, int join, Side side) {
        return layout(bufferName(join, side), slotNames(plan));
    }

    public Layout layout(Table table) {
        return layout(layoutName(table), columnNames(table));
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
        return new Layout(stored.stream().mapToInt(slotNames::indexOf).toArray(), slotNames.size());
    }

    private static List<String> slotNames(Plan plan) {
        List<String> names = new ArrayList<>(Collections.nCopies(plan.width(), "?"));
        for (int position = 0; position < plan.relations().size(); position++) {
            Relation relation = plan.relations().get(position);
            List<String> columns = columnNames(relation.feed());
            for (int i = 0; i < relation.columns().size(); i++) {
                names.set(
                        relation.firstSlot() + i,
                        position + " " + columns.get(relation.columns().get(i)));
            }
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
