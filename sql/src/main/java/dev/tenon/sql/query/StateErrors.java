package dev.tenon.sql.query;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.expr.CallSyntax;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.expr.Unit;
import dev.tenon.core.plan.EventTimes;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Side;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Source;
import dev.tenon.core.value.Type;
import dev.tenon.sql.query.Scope.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The errors for a join that has no key, and for any node whose state would have no limit. */
final class StateErrors {
    private static final String RETENTION = "or, at the top of the file: retention: 24h";

    private final Node left;
    private final List<JoinInput> earlier;
    private final Node right;
    private final JoinInput added;
    private final JoinStep step;
    private final Select.JoinClause joinClause;

    StateErrors(Node left, List<JoinInput> earlier, Node right, JoinStep step) {
        this.left = left;
        this.earlier = earlier;
        this.right = right;
        this.added = requireNonNull(step.right());
        this.step = step;
        this.joinClause = step.written();
    }

    /** Reports a value that is not one of a node's event times. {@code reader} needs one, as in "a window". */
    static QueryError notATime(Node node, Expr value, int offset, String reader) {
        Source source = undeclaredUnder(node);
        if (source != null && node.times().isEmpty() && value.type() == Type.TIMESTAMP) {
            String likely =
                    value instanceof Slot slot && slot.relation() >= 0 ? slot.column() : likelyTime(source, Set.of());
            return undeclared(source, likely, offset, reader + " needs it", List.of());
        }
        List<Slot> columns = node.columns();
        return new QueryError(
                QueryError.Code.UNSUPPORTED,
                offset,
                reader + " needs an event time, and " + value.sql() + " is not one",
                node.times().isEmpty()
                        ? "select each source's time column, and give each earlier join a time bound"
                        : "use "
                                + node.times().columns().stream()
                                        .map(time -> columns.get(time).sql())
                                        .collect(Collectors.joining(" or ")),
                "a source's time column stays an event time when it is selected as it is, or plus an INTERVAL");
    }

    /** Returns the first source under a node that has no time or no watermark, or null. */
    static @Nullable Source undeclaredUnder(Node node) {
        return node.scans().stream()
                .filter(scan -> scan.feed() instanceof Source && scan.times().isEmpty())
                .map(scan -> (Source) scan.feed())
                .findFirst()
                .orElse(null);
    }

    QueryError noKey() {
        return new QueryError(
                QueryError.Code.NO_KEY,
                joinClause.offset(),
                (isSubquery()
                                ? "the subquery over " + added.name() + " has no equality with the outer query's row"
                                : "the join with " + added.name() + " has no equality between its two sides")
                        + ", so it has no key",
                addition() + likelyKey());
    }

    /** Suggests an equality between two columns of the same name and type, if there are any. */
    private String likelyKey() {
        for (Field one : earlier.get(0).fields()) {
            for (Field other : added.fields()) {
                Type type = one.value().type();
                if (one.name().equalsIgnoreCase(other.name())
                        && type == other.value().type()
                        && type != Type.TIMESTAMP) {
                    return other.value().sql() + " = " + one.value().sql();
                }
            }
        }
        return anyColumn(added) + " = " + anyColumn(earlier.get(0));
    }

    private static String anyColumn(JoinInput input) {
        String owner = input.fields().get(0).owner();
        return (owner.isEmpty() ? "" : CallSyntax.name(owner) + ".") + "<column>";
    }

    /** Returns the first event time that the query can name on a side, as it names it; null if there is none. */
    @Nullable
    Slot firstTime(Side side) {
        EventTimes times = (side == Side.LEFT ? left : right).times();
        int first = side == Side.LEFT ? 0 : step.first();
        return (side == Side.LEFT ? earlier : List.of(added))
                .stream()
                        .flatMap(input -> input.fields().stream())
                        .flatMap(field -> Grouping.plain(List.of(field.value())).stream())
                        .flatMap(value -> value instanceof Slot slot ? Stream.of(slot) : Stream.empty())
                        .filter(slot -> times.has(slot.index() - first))
                        .findFirst()
                        .orElse(null);
    }

    /** Reports a side that has no event time in a join of two streams. */
    QueryError timeless(Side side) {
        Node node = side == Side.LEFT ? left : right;
        Source source = undeclaredUnder(node);
        if (source == null) {
            String name = side == Side.LEFT ? earlier.get(0).name() : added.name();
            return new QueryError(
                    QueryError.Code.UNBOUNDED_STATE,
                    joinClause.offset(),
                    "the rows of this join would be kept for ever, because no column of " + name + " is an event time",
                    "select its source's time column, as it is or plus an INTERVAL, and in a UNION in the same place of each SELECT",
                    RETENTION);
        }
        Set<String> compared = step.on().stream()
                .flatMap(Expr::slots)
                .filter(slot -> (slot.index() < step.first()) == (side == Side.LEFT))
                .map(Slot::column)
                .collect(Collectors.toSet());
        return undeclared(
                source,
                likelyTime(source, compared),
                joinClause.offset(),
                "the rows of this join would be kept for ever",
                List.of(RETENTION));
    }

    private static @Nullable String likelyTime(Source source, Set<String> compared) {
        String likely = null;
        for (Column column : source.schema().columns()) {
            if (column.type() == Type.TIMESTAMP && (likely == null || compared.contains(column.name()))) {
                likely = column.name();
            }
        }
        return likely;
    }

    /** Reports an AS OF that is not the time of a row on the left side. */
    QueryError notAsOf(JoinStep.AsOf asOf) {
        Expr time = asOf.time();
        for (Scan scan : left.scans()) {
            if (time instanceof Slot slot
                    && slot.relation() == scan.position()
                    && slot.type() == Type.TIMESTAMP
                    && scan.feed() instanceof Source source
                    && source.time().isEmpty()) {
                return undeclared(source, slot.column(), asOf.offset(), "a temporal join needs it", List.of());
            }
        }
        List<Integer> times = left.timeColumns();
        Slot named = firstTime(Side.LEFT);
        return new QueryError(
                QueryError.Code.UNSUPPORTED,
                asOf.offset(),
                "AS OF needs the time column of a source that is joined earlier, and " + time.sql() + " is not one",
                times.isEmpty()
                        ? "give " + left.scans().get(0).feed().name()
                                + " a time: and a watermark:, and name that column"
                        : "write AS OF "
                                + (named != null ? named : left.columns().get(times.get(0))).sql(),
                "or, for the table as it stands, remove FOR SYSTEM_TIME AS OF");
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
        String kept = nameOf(leftTime);
        String cause;
        String bound;
        if (range.low().isPresent()) {
            cause = "rows of %s would be kept for ever, because %s has no upper bound".formatted(kept, rightTime.sql());
            bound = rightTime.sql() + " <= "
                    + shifted(leftTime, (Math.max(range.low().getAsLong(), 0) / hour + 1) * hour);
        } else if (range.high().isPresent()) {
            cause = "rows of %s would be kept for ever, because %s has no lower bound"
                    .formatted(added.name(), rightTime.sql());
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
                "every version of " + added.name()
                        + " would be kept for ever, because an earlier join has no time bound and can give rows of any age",
                "give the earlier join a time bound, or join " + added.name() + " before it",
                "or, for the table as it stands, remove FOR SYSTEM_TIME AS OF");
    }

    private String nameOf(Slot leftColumn) {
        return earlier.stream()
                .filter(input -> input.first() <= leftColumn.index())
                .reduce((one, later) -> later)
                .orElseThrow()
                .name();
    }

    private boolean isSubquery() {
        return joinClause.on() instanceof SqlNode.Subquery;
    }

    private String addition() {
        if (isSubquery()) {
            return "add to the subquery's WHERE: ";
        }
        if (joinClause.on() != null) {
            return "add to this ON: AND ";
        }
        return joinClause.using().isEmpty() ? "add to the WHERE: " : "write this USING as an ON, and add to it: AND ";
    }

    private static String shifted(Slot time, long micros) {
        return time.sql() + (micros < 0 ? " - " : " + ") + new Interval(0, Math.abs(micros)).sql();
    }
}
