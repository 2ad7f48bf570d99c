package dev.tenon.core.ordered;

import dev.tenon.core.operator.Entries;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The entries of one function of an OVER, among those of a key. They form numbered lists. */
record FunctionEntries(Entries all, long function) {
    private static final Long SECTION = 0L;

    /** How many values of a sort key come before the entry's place in its list. */
    static final int PREFIX = 3;

    static Entries.@Nullable Entry firstOfAny(Entries all) {
        Entries.Entry entry = all.ceiling(Arrays.asList(SECTION));
        return entry != null && SECTION.equals(entry.sortKey().get(0)) ? entry : null;
    }

    List<@Nullable Object> key(long list, Object... place) {
        List<@Nullable Object> key = new ArrayList<>(PREFIX + place.length);
        Collections.addAll(key, SECTION, function, list);
        Collections.addAll(key, place);
        return key;
    }

    Entries.@Nullable Entry first(long list) {
        return within(list, all.ceiling(key(list)));
    }

    Entries.@Nullable Entry last(long list) {
        return within(list, all.lower(key(list + 1)));
    }

    Entries.@Nullable Entry after(long list, Entries.Entry entry) {
        return within(list, all.higher(entry.sortKey()));
    }

    private Entries.@Nullable Entry within(long list, Entries.@Nullable Entry entry) {
        return entry != null
                        && entry.sortKey().size() > PREFIX
                        && entry.sortKey().subList(0, PREFIX).equals(key(list))
                ? entry
                : null;
    }
}
