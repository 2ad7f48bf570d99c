package dev.tenon.engine.header;

import dev.tenon.join.expr.Expr;
import dev.tenon.join.plan.Form;
import dev.tenon.join.plan.Join;
import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Scan;
import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.spec.Pipeline;
import dev.tenon.join.spec.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parts of a pipeline that decide which rows are kept, under what key and for how long. */
final class Traits {
    private final Map<String, Definition.Trait> traits = new LinkedHashMap<>();

    private Traits() {}

    static Map<String, Definition.Trait> of(Pipeline pipeline) {
        Traits all = new Traits();
        Plan plan = pipeline.plan();
        all.put(
                "the FROM clause",
                joined(plan.all(Scan.class), scan -> scan.feed().name(), ", "));
        plan.all(Join.class).forEach(all::addJoin);
        for (Scan scan : plan.all(Scan.class)) {
            Feed feed = scan.feed();
            List<Column> columns = feed.schema().columns();
            all.put(
                    "the time column of " + feed.name(),
                    feed.time().isPresent()
                            ? columns.get(feed.time().getAsInt()).name()
                            : "none");
            if (!plan.isStateless()) {
                all.put("the filter on input " + (scan.position() + 1), scan.filter());
            }
        }
        for (Table table : pipeline.tables()) {
            all.put(
                    "the key of " + table.name(),
                    joined(table.key(), at -> table.schema().columns().get(at).name(), ", "));
        }
        all.traits.putAll(Readings.of(pipeline));
        return all.traits;
    }

    private void addJoin(Join join) {
        String name = " of join " + (join.number() + 1);
        put("the type" + name, join.type().name());
        put("the form" + name, describe(join));
        traits.put("the key" + name, new Definition.Trait(key(join, Expr::signature), key(join, Expr::sql)));
        put("the condition" + name, join.condition());
        put("the condition on the left side" + name, join.left().canMatch());
        put("the condition on the right side" + name, join.right().canMatch());
    }

    private static String key(Join join, Function<Expr, String> spell) {
        return joined(
                join.key(),
                part -> spell.apply(part.left()) + (part.nullSafe() ? " <=> " : " = ") + spell.apply(part.right()),
                " AND ");
    }

    /** A retention's length is left out: rows carry their time of arrival, so it can change freely. */
    private static String describe(Join join) {
        Form form = join.form();
        if (form instanceof Form.Interval interval) {
            return "an interval of %d to %d microseconds from the time of input %d"
                    .formatted(
                            interval.bound().lowMicros(),
                            interval.bound().highMicros(),
                            inputOf(join, interval.leftTime()));
        } else if (form instanceof Form.Window window) {
            return "a window of %d microseconds on the time of input %d"
                    .formatted(window.sizeMicros(), inputOf(join, window.leftTime()));
        } else if (form instanceof Form.Temporal temporal) {
            return "temporal, as of the time of input " + inputOf(join, temporal.leftTime());
        }
        return form instanceof Form.Lookup ? "a lookup" : "a join with retention";
    }

    private static int inputOf(Join join, int leftColumn) {
        return join.left().node().columns().get(leftColumn).relation() + 1;
    }

    private void put(String name, String text) {
        traits.put(name, new Definition.Trait(text, text));
    }

    private void put(String name, @Nullable Expr expr) {
        traits.put(
                name,
                expr == null ? new Definition.Trait("", "none") : new Definition.Trait(expr.signature(), expr.sql()));
    }

    private static <T> String joined(List<T> items, Function<T, String> spell, String separator) {
        return items.stream().map(spell).collect(Collectors.joining(separator));
    }
}
