package dev.tenon.sql.explain;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.plan.Relation;
import dev.tenon.join.spec.Feed;
import dev.tenon.join.value.Durations;
import java.util.List;

/** The user's names for the parts of a plan. */
final class Names {
    private Names() {}

    static String column(Feed feed, int position) {
        return feed.schema().columns().get(position).name();
    }

    /** As in {@code orders o}. */
    static String relation(Relation relation) {
        String feed = relation.feed().name();
        return feed.equalsIgnoreCase(relation.alias()) ? feed : feed + " " + relation.alias();
    }

    /** As in {@code o.ts}. */
    static String slot(Plan plan, int slot) {
        for (Relation relation : plan.relations()) {
            int index = slot - relation.firstSlot();
            if (index >= 0 && index < relation.columns().size()) {
                return relation.alias() + "."
                        + column(relation.feed(), relation.columns().get(index));
            }
        }
        throw new IllegalArgumentException("no relation has slot " + slot);
    }

    /** As in "orders, payments and refunds". */
    static String listed(List<String> names) {
        int last = names.size() - 1;
        return last == 0 ? names.get(0) : String.join(", ", names.subList(0, last)) + " and " + names.get(last);
    }

    static String span(long micros) {
        return Durations.spell(Durations.ofMicros(micros));
    }
}
