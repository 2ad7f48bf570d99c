package dev.tenon.engine.measure;

import static java.util.Objects.requireNonNull;

import dev.tenon.engine.work.SeenIds;
import dev.tenon.join.plan.Form;
import dev.tenon.join.plan.Join;
import dev.tenon.join.plan.Relation;
import dev.tenon.join.plan.Side;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Source;
import dev.tenon.join.value.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The memory that a pipeline's state takes in Redis at given rates, from its plan alone. */
public final class Sizing {
    /** A row's length, two bytes of its key's digest, its time and its id. */
    private static final int ROW_BYTES = 16;

    /** Redis's fields and the rounding of its allocator, and the buckets' heads. */
    private static final double OVERHEAD = 1.15;

    private final Pipeline pipeline;
    private final Map<String, Double> rates;
    private final Map<String, Long> rowSizes;
    private final long delayMicros;

    /**
     * One side of a join, or the ids that a source has seen.
     *
     * @param join counts from 1; 0 for ids
     * @param feeds the names of those whose rows it holds
     */
    public record Part(int join, String feeds, double perSecond, long keptMicros, long rowBytes) {
        public long rows() {
            return Math.round(perSecond * keptMicros / 1e6);
        }

        public long bytes() {
            return Math.round(OVERHEAD * rows() * rowBytes);
        }
    }

    /**
     * Both maps go by a feed's name.
     *
     * @param rates rows a second, of every source
     * @param rowSizes the bytes of a row's stored values, where they are not to be guessed from its types
     */
    public Sizing(Pipeline pipeline, Map<String, Double> rates, Map<String, Long> rowSizes) {
        this.pipeline = pipeline;
        this.rates = rates;
        this.rowSizes = rowSizes;
        this.delayMicros = Forecast.delayMicros(pipeline, Map.of());
    }

    /** Each at its largest. A chain is taken to give one row for each of its first source. */
    public List<Part> parts() {
        List<Part> parts = new ArrayList<>();
        List<Relation> relations = pipeline.plan().relations();
        for (int index = 0; index < pipeline.plan().joins().size(); index++) {
            Join join = pipeline.plan().joins().get(index);
            if (join.form() instanceof Form.Lookup) {
                continue;
            }
            parts.add(side(index, Side.LEFT, relations.subList(0, index + 1)));
            if (!(join.form() instanceof Form.Temporal)) {
                parts.add(side(index, Side.RIGHT, List.of(relations.get(index + 1))));
            }
        }
        for (Feed feed : pipeline.feeds()) {
            if (feed instanceof Source && feed.from() != null && feed.from().hasEventIds()) {
                long keptMicros = Math.max(SeenIds.keepMicros(pipeline, 0), delayMicros);
                parts.add(new Part(0, feed.name(), rateOf(feed), keptMicros, ROW_BYTES));
            }
        }
        return parts;
    }

    private Part side(int index, Side side, List<Relation> relations) {
        Join join = pipeline.plan().joins().get(index);
        List<Integer> stored = join.input(side).storedSlots();
        return new Part(
                index + 1,
                relations.stream().map(relation -> relation.feed().name()).collect(Collectors.joining("+")),
                rateOf(relations.get(0).feed()),
                Math.max(0, Forecast.keptMicros(join.form(), side, delayMicros).orElse(delayMicros)),
                ROW_BYTES
                        + relations.stream()
                                .mapToLong(relation -> valueBytes(relation, stored, join.form()))
                                .sum());
    }

    private long valueBytes(Relation relation, List<Integer> storedSlots, Form form) {
        long bytes = 0;
        for (int i = 0; i < relation.columns().size(); i++) {
            int slot = relation.firstSlot() + i;
            if (storedSlots.contains(slot)) {
                Column column = relation.feed()
                        .schema()
                        .columns()
                        .get(relation.columns().get(i));
                bytes += isRowsOwnTime(slot, form) ? 1 : typicalBytes(column.type());
            }
        }
        return rowSizes.getOrDefault(relation.feed().name(), bytes);
    }

    /** The time under which a row is kept is not stored again. */
    private static boolean isRowsOwnTime(int slot, Form form) {
        return form instanceof Form.Interval interval
                ? slot == interval.leftTimeSlot() || slot == interval.rightTimeSlot()
                : form instanceof Form.Temporal temporal && slot == temporal.leftTimeSlot();
    }

    /** With the byte that gives the type. */
    private static int typicalBytes(Type type) {
        return switch (type) {
            case BOOLEAN -> 1;
            case LONG, DECIMAL, DATE -> 4;
            case DOUBLE, TIMESTAMP -> 9;
            case STRING -> 13;
            case JSON -> 100;
        };
    }

    private double rateOf(Feed feed) {
        return requireNonNull(rates.get(feed.name()));
    }
}
