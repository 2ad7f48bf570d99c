package dev.tenon.sql.query;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.expr.Unit;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The errors for a join that has no key, or whose state would have no limit. */
final class StateErrors {
    private static final String RETENTION = "or, at the top of the file: retention: 24h";

    private final BoundQuery query;
    private final int right;
    private final Select.JoinClause joinClause;

    StateErrors(BoundQuery query, int right) {
        this.query = query;
        this.right = right;
        this.joinClause = query.steps().get(right - 1).written();
    }

    QueryError noKey() {
        return new QueryError(
                QueryError.Code.NO_KEY,
                joinClause.offset(),
                "the join with " + feed(right).name() + " has no equality between its two sides, so it has no key",
                addition() + likelyKey());
    }

    /** Suggests an equality between two columns of the same name and type, if there are any. */
    private String likelyKey() {
        Relation first = query.relations().get(0);
        Relation added = query.relations().get(right);
        for (int i = 0; i < first.feed().schema().columns().size(); i++) {
            for (int j = 0; j < added.feed().schema().columns().size(); j++) {
                Slot one = BoundQuery.slot(first, 0, i);
                Slot other = BoundQuery.slot(added, right, j);
                if (one.column().equalsIgnoreCase(other.column())
                        && one.type() == other.type()
                        && one.type() != Type.TIMESTAMP) {
                    return other.sql() + " = " + one.sql();
                }
            }
        }
        return CallSyntax.name(added.alias()) + ".<column> = " + CallSyntax.name(first.alias()) + ".<column>";
    }

    /** Reports a source that has no time or no watermark in a join of two streams. */
    QueryError undeclared(int position) {
        Source source = (Source) feed(position);
        Relation relation = query.relations().get(position);
        BitSet compared = Exprs.slots(query.steps().get(right - 1).on());
        String likely = null;
        for (int column = 0; column < source.schema().columns().size(); column++) {
            Slot slot = BoundQuery.slot(relation, position, column);
            if (slot.type() == Type.TIMESTAMP
                    && (likely == null || (slot.index() >= 0 && compared.get(slot.index())))) {
                likely = slot.column();
            }
        }
        return undeclared(
                source,
                likely,
                joinClause.offset(),
                "the rows of this join would be kept for ever",
                List.of(RETENTION));
    }

    static QueryError undeclared(
            Source source, @Nullable String likelyTime, int offset, String consequence, List<String> otherFixes) {
        List<String> fixes = new ArrayList<>();
        String place = "add to the source " + source.name() + ": ";
        if (source.time().isEmpty()) {
            fixes.add(place
                    + (likelyTime == null ? "a timestamp column, and time: with its name" : "time: " + likelyTime));
        }
        if (source.watermark() == null) {
            fixes.add(place + "watermark: 5s");
        }
        fixes.addAll(otherFixes);
        String cause =
                source.name() + " has no " + (source.time().isEmpty() ? "time" : "watermark") + ", and " + consequence;
        return new QueryError(QueryError.Code.MISSING_DECLARATION, offset, cause, fixes, source.name());
    }

    QueryError unbounded(Slot leftTime, Slot rightTime, TimeRange range) {
        long hour = Unit.HOUR.micros();
        String left = feed(leftTime.relation()).name();
        String cause;
        String bound;
        if (range.low().isPresent()) {
            cause = "rows of %s would be kept for ever, because %s has no upper bound".formatted(left, rightTime.sql());
            bound = rightTime.sql() + " <= "
                    + shifted(leftTime, (Math.max(range.low().getAsLong(), 0) / hour + 1) * hour);
        } else if (range.high().isPresent()) {
            cause = "rows of %s would be kept for ever, because %s has no lower bound"
                    .formatted(feed(right).name(), rightTime.sql());
            bound = rightTime.sql() + " >= "
                    + shifted(leftTime, (Math.min(range.high().getAsLong(), 0) / hour - 1) * hour);
        } else {
            cause =
                    "rows of both sides would be kept for ever, because nothing bounds %s by %s, the sources' time columns"
                            .formatted(rightTime.sql(), leftTime.sql());
            bound = rightTime.sql() + " BETWEEN " + leftTime.sql() + " AND " + shifted(leftTime, hour);
        }
        return new QueryError(
                QueryError.Code.UNBOUNDED_STATE, joinClause.offset(), cause, addition() + bound, RETENTION);
    }

    QueryError emptyBound(Slot leftTime, Slot rightTime) {
        return new QueryError(
                QueryError.Code.EMPTY_BOUND,
                joinClause.offset(),
                "no two rows can match, because the lower bound of " + rightTime.sql() + " is after its upper bound",
                "put the earlier end first, as in " + rightTime.sql() + " BETWEEN " + leftTime.sql() + " AND "
                        + shifted(leftTime, Unit.HOUR.micros()));
    }

    QueryError temporalAfterRetention() {
        return new QueryError(
                QueryError.Code.UNBOUNDED_STATE,
                joinClause.offset(),
                "every version of " + feed(right).name()
                        + " would be kept for ever, because an earlier join has no time bound and can give rows of any age",
                "give the earlier join a time bound, or join " + feed(right).name() + " before it",
                "or, for the table as it stands, remove FOR SYSTEM_TIME AS OF");
    }

    private Feed feed(int position) {
        return query.relations().get(position).feed();
    }

    private String addition() {
        if (joinClause.on() != null) {
            return "add to this ON: AND ";
        }
        return joinClause.using().isEmpty() ? "add to the WHERE: " : "write this USING as an ON, and add to it: AND ";
    }

    private static String shifted(Slot time, long micros) {
        return time.sql() + (micros < 0 ? " - " : " + ") + new Interval(0, Math.abs(micros)).sql();
    }
}
