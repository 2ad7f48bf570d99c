package dev.tenon.state.header;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A set of numbers from zero up, which stays small when they come nearly in order. */
public final class Ranges {
    private final NavigableMap<Long, Long> endByStart = new TreeMap<>();

    /** Returns the ranges, as a map from each one's first number to the number after its last. */
    public Map<Long, Long> endByStart() {
        return Collections.unmodifiableMap(endByStart);
    }

    /** The first number from this one on that is not in the set. */
    public long nextMissing(long from) {
        Map.Entry<Long, Long> range = endByStart.floorEntry(from);
        return range == null ? from : Math.max(from, range.getValue());
    }

    public void add(long from, long until) {
        Map.Entry<Long, Long> before = endByStart.floorEntry(from);
        long start = before != null && before.getValue() >= from ? before.getKey() : from;
        long end = nextMissing(until);
        endByStart.subMap(start, end).clear();
        endByStart.put(start, end);
    }
}
