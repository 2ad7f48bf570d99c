package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import dev.tenon.state.ManualClock;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/** A chain of joins, with H2 as its batch engine. */
record ChainWorkload(Query query, Traffic traffic, Oracle oracle) implements Workload {
    static ChainWorkload draw(Dice dice, Oracle oracle) {
        boolean large = dice.percent(3);
        Query query = Query.draw(dice, large ? 1 : dice.oneOf(1, 1, 2, 2, 3));
        boolean canExplode = query.has(Query.Shape.RETENTION) && query.links().size() > 1;
        int keys = canExplode ? 8 : dice.oneOf(1, 2, 4, 8);
        int seconds = keys < 4 && query.links().size() > 1 ? 80 : dice.oneOf(20, 40, 80);
        boolean isCoarse = query.has(Query.Shape.TEMPORAL) && dice.percent(30);
        long first = ManualClock.START - 3600 * SECOND;
        return new ChainWorkload(
                query, new Traffic(keys, large ? 100 : 0, large ? 200 : 40, first, seconds, SECOND, isCoarse), oracle);
    }

    @Override
    public Set<String> feeds() {
        return query.feeds();
    }

    @Override
    public String yaml() {
        return (query.has(Query.Shape.RETENTION) ? "retention: 10d\n" : "") + "query: |\n  " + query.sql() + "\n";
    }

    @Override
    public boolean judgesEverySource() {
        return query.judgesEverySource() && !query.has(Query.Shape.TEMPORAL);
    }

    @Override
    public long expiryMicros() {
        return query.links().size() * 11L * 86_400 * SECOND;
    }

    @Override
    public List<String> batchResults(Map<String, List<Object[]>> rows) throws SQLException {
        return oracle.results(query, rows);
    }

    @Override
    public OptionalLong lastInTime(long time) {
        Query.Link first = query.links().get(0);
        return query.links().size() > 1
                ? OptionalLong.empty()
                : OptionalLong.of(first.shape() == Query.Shape.WINDOW ? first.lastPartner(true, time) : time);
    }

    /** For a result that the first join let through alone, though its row could have matched. */
    @Override
    public OptionalLong heldUntil(String result, Map<String, Object[]> rowsById) {
        Query.Link first = query.links().get(0);
        String[] values = result.split(",", -1);
        Object[] left = rowsById.get(values[0]);
        if (!first.isBounded() || first.type().equals("LEFT SEMI")) {
            return OptionalLong.empty();
        }
        Object[] right = first.isFilter() ? null : rowsById.get(values[2]);
        Object[] alone = left == null ? right : right == null ? left : null;
        if (alone == null) {
            return OptionalLong.empty();
        }
        boolean neverKept = (alone[1] == null && first.rest().contains(".k = "))
                || (first.oneSided()
                        && first.rest().endsWith((left == null ? "r1" : "r0") + ".v <> 2")
                        && (alone[2] == null || alone[2].equals(2L)));
        return neverKept ? OptionalLong.empty() : OptionalLong.of(first.lastPartner(left != null, (Long) alone[3]));
    }

    @Override
    public boolean isDue(String result, long watermark, Map<String, Object[]> rowsById) {
        return query.links().size() == 1
                && query.links().get(0).isBounded()
                && heldUntil(result, rowsById).orElse(Long.MIN_VALUE) < watermark;
    }
}
