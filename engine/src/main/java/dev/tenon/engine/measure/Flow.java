package dev.tenon.engine.measure;

import dev.tenon.engine.header.Counts;
import dev.tenon.engine.header.Header;
import dev.tenon.join.plan.JoinType;
import dev.tenon.join.plan.Side;

/** Counts the rows that enter and leave one join, a batch at a time. */
public final class Flow {
    private final String left;
    private final String right;
    private final String matches;
    private final String unmatched;

    public Flow(int join) {
        String prefix = Counts.MEASURED + join;
        left = prefix + "l";
        right = prefix + "r";
        matches = prefix + "m";
        unmatched = prefix + "u";
    }

    public void came(Header header, int leftRows, int rightRows) {
        header.count(left, leftRows);
        header.count(right, rightRows);
    }

    public void went(Header header, JoinType type, long newMatches, int rowsOut) {
        header.count(matches, newMatches);
        header.count(unmatched, type == JoinType.ANTI ? rowsOut : rowsOut - newMatches);
    }

    long rows(Header header, Side side) {
        return header.number(side == Side.LEFT ? left : right);
    }

    long matches(Header header) {
        return header.number(matches);
    }

    long unmatched(Header header) {
        return header.number(unmatched);
    }
}
