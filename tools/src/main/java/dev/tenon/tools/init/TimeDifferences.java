package dev.tenon.tools.init;

import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The range of right time minus left time that was seen between matching rows. */
record TimeDifferences(long leastMicros, long greatestMicros) {
    private static final int MAX_TIMES = 500_000;

    /** The times at which some keys occur in a whole sample. */
    private static final class Occurrences {
        final Map<String, TreeSet<Long>> byKey = new HashMap<>();
        int count;
        long completeUntilMicros = Long.MAX_VALUE;

        Occurrences(SampleProfile profile, int keyColumn, Set<String> keys) throws IOException {
            int timeColumn = profile.time().orElseThrow();
            long scale = profile.column(timeColumn).type() == Type.DATE ? Timestamps.MICROS_PER_DAY : 1;
            profile.eachRow(row -> {
                Object key = row[keyColumn];
                if (key != null && row[timeColumn] instanceof Long time && keys.contains(key.toString())) {
                    add(key.toString(), time * scale);
                }
            });
        }

        private void add(String key, long timeMicros) {
            if (count < MAX_TIMES) {
                count++;
                byKey.computeIfAbsent(key, any -> new TreeSet<>()).add(timeMicros);
            } else {
                completeUntilMicros = Math.min(completeUntilMicros, timeMicros);
            }
        }

        double rowsPerKey() {
            return count / (double) Math.max(1, byKey.size());
        }
    }

    /** Pairs each row of the side that repeats its keys more with its nearest partner. Empty if there is no pair. */
    static Optional<TimeDifferences> between(KeyGuess key) throws IOException {
        Set<String> keys = key.left().trial().head().stream()
                .map(row -> row[key.leftColumn()])
                .filter(Objects::nonNull)
                .map(Object::toString)
                .collect(Collectors.toSet());
        Occurrences left = new Occurrences(key.left(), key.leftColumn(), keys);
        Occurrences right = new Occurrences(key.right(), key.rightColumn(), keys);
        long[] gaps = (left.rowsPerKey() > right.rowsPerKey()
                        ? toNearest(left, right)
                        : toNearest(right, left).map(gap -> -gap))
                .sorted()
                .toArray();
        if (gaps.length == 0) {
            return Optional.empty();
        }
        // Where keys recur on both sides, the furthest pairs are rows with no true partner, so 1% is cut at each end.
        int outliers = Math.min(left.rowsPerKey(), right.rowsPerKey()) > 1.5 ? gaps.length / 100 : 0;
        return Optional.of(new TimeDifferences(gaps[outliers], gaps[gaps.length - 1 - outliers]));
    }

    private static LongStream toNearest(Occurrences from, Occurrences to) {
        return from.byKey.entrySet().stream().flatMapToLong(entry -> {
            TreeSet<Long> partners = to.byKey.get(entry.getKey());
            return partners == null
                    ? LongStream.empty()
                    : entry.getValue().headSet(to.completeUntilMicros).stream()
                            .mapToLong(time -> nearest(partners, time) - time);
        });
    }

    private static long nearest(TreeSet<Long> times, long time) {
        long before = Objects.requireNonNullElse(times.floor(time), times.first());
        long after = Objects.requireNonNullElse(times.ceiling(time), times.last());
        return Math.abs(time - before) <= Math.abs(after - time) ? before : after;
    }
}
