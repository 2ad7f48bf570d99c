package dev.tenon.tools.why;

import dev.tenon.core.expr.Call;
import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.expr.Op;
import dev.tenon.core.expr.Slot;
import dev.tenon.core.plan.Node;
import dev.tenon.core.plan.Plan;
import dev.tenon.core.plan.Scan;
import dev.tenon.core.plan.Union;
import dev.tenon.core.plan.WindowAggregate;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.core.value.Timestamps;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Origin;
import dev.tenon.engine.encode.OutputRow;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats values, times, names and conditions for an explanation. */
public final class Phrases {
    private static final int LONGEST_VALUE = 80;
    private static final int LONGEST_TEXT = 300;
    private static final int MAX_COLUMNS = 12;

    private Phrases() {}

    public static String number(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** Formats a count with its noun, as in "1 row" and "2 rows". */
    public static String count(long number, String noun) {
        return number(number) + " " + noun + (number == 1 ? "" : "s");
    }

    static String span(long micros) {
        return Durations.format(Durations.ofMicros(micros));
    }

    /** Formats a wall-clock duration to the millisecond, since its microseconds mean nothing. */
    static String roughSpan(long micros) {
        return span(Math.max(1000, Times.windowStart(micros, 1000)));
    }

    public static String time(long micros) {
        // Once every feed has ended, the watermark lies beyond all times.
        return Timestamps.print(Math.max(Timestamps.MIN_MICROS, Math.min(Timestamps.MAX_MICROS, micros)));
    }

    /** Formats a time, leaving out the date if it is that of {@code given}, a time that the reader has already seen. */
    static String time(long micros, long given) {
        boolean sameDay =
                Math.floorDiv(micros, Timestamps.MICROS_PER_DAY) == Math.floorDiv(given, Timestamps.MICROS_PER_DAY);
        String text = time(micros);
        return sameDay ? text.substring(text.indexOf('T') + 1, text.length() - 1) : text;
    }

    /** Formats a value. Text is quoted so that its spaces show. */
    static String value(Type type, @Nullable Object value) {
        return value instanceof String text ? "'" + cut(text, LONGEST_VALUE) + "'" : bare(type, value);
    }

    static String bare(Type type, @Nullable Object value) {
        if (value != null && type.isNested()) {
            // The numbers of a key are in their canonical form, which need not be that of their type.
            return cut(type.contains(Type.DECIMAL) ? value.toString() : OutputRow.print(type, value), LONGEST_VALUE);
        }
        if (value instanceof Long number && (type == Type.TIMESTAMP || type == Type.DATE)) {
            return type == Type.DATE ? Timestamps.printDate(number) : time(number);
        }
        return value == null
                ? "NULL"
                : value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
    }

    static String text(String text) {
        return cut(text, LONGEST_TEXT);
    }

    /** Some of a feed's columns, with their values. */
    static String columns(Feed feed, IntStream positions, @Nullable Object[] values) {
        List<Column> columns = feed.schema().columns();
        List<String> all = positions
                .mapToObj(
                        i -> columns.get(i).name() + " " + value(columns.get(i).type(), values[i]))
                .toList();
        return String.join(", ", all.subList(0, Math.min(MAX_COLUMNS, all.size())))
                + (all.size() > MAX_COLUMNS ? ", ..." : "");
    }

    static String name(Expr expr) {
        return expr instanceof Slot slot && slot.relation() >= 0 ? slot.column() : expr.sql();
    }

    /** Names a row. A file's row is named by its line, and any other as a late or rejected report names it. */
    static String name(Feed feed, Origin origin) {
        if (origin instanceof Origin.Offset offset && offset.event() == null) {
            return offset.split().judgesOwnLateness()
                    ? origin.id()
                    : "record %s of %s".formatted(origin.id(), feed.name());
        }
        return "event %s of %s".formatted(cut(origin.id(), LONGEST_VALUE), feed.name());
    }

    /** The feed's name, with the alias if the query has the feed twice. */
    static String scan(Plan plan, Scan scan) {
        boolean isTwice = plan.scansOf(scan.feed()).stream()
                .anyMatch(other -> !other.alias().equals(scan.alias()));
        boolean isOwnName = scan.alias().equals(scan.feed().name()) && !Question.isChain(plan);
        return scan.feed().name() + (isTwice && !isOwnName ? " " + scan.alias() : "");
    }

    /** Like {@link #scan}, but with a number if the plan has several scans of that name. */
    static String use(Plan plan, Scan scan) {
        List<Scan> alike = plan.scansOf(scan.feed()).stream()
                .filter(other -> other.alias().equals(scan.alias()))
                .toList();
        return scan(plan, scan) + (alike.size() == 1 ? "" : " in its use " + (alike.indexOf(scan) + 1));
    }

    /** Names the rows of a node, as in "payments or refunds". */
    static String rows(Plan plan, Node node) {
        if (node instanceof Scan scan) {
            return scan(plan, scan);
        } else if (node instanceof Union) {
            return node.inputs().stream()
                    .map(input -> rows(plan, input))
                    .distinct()
                    .collect(Collectors.joining(" or "));
        } else if (node.inputs().size() > 1) {
            List<Scan> scans = node.scans();
            return "the join with " + scan(plan, scans.get(scans.size() - 1));
        }
        return (node instanceof WindowAggregate ? "the groups of " : "")
                + rows(plan, node.inputs().get(0));
    }

    static String capital(String name) {
        return name.matches("(event|record|a|the) .*")
                ? Character.toUpperCase(name.charAt(0)) + name.substring(1)
                : name;
    }

    /** The parts of a condition that are not true, each with the values that it read; empty if it holds. */
    static Optional<String> failing(@Nullable Expr condition, @Nullable Object[] slots) {
        List<Expr> parts = condition instanceof Call all && all.op() == Op.AND
                ? all.arguments()
                : Stream.ofNullable(condition).toList();
        return parts.stream()
                .filter(part -> !part.holds(slots, new Failures()))
                .map(part -> "%s is %s%s"
                        .formatted(
                                part.sql(),
                                part.evaluate(slots, new Failures()) == null ? "NULL" : "false",
                                read(slots, part)))
                .reduce((some, more) -> some + ", and " + more);
    }

    /** Returns text such as ", with o.amount 5", or nothing if the expression reads no column. */
    static String read(@Nullable Object[] slots, Expr expr) {
        return with(valuesRead(slots, expr));
    }

    /** Returns text such as "o.amount 5" for each column that an expression reads. */
    static Stream<String> valuesRead(@Nullable Object[] slots, Expr expr) {
        return expr.slots().distinct().map(slot -> slot.sql() + " " + value(slot.type(), slots[slot.index()]));
    }

    static String with(Stream<String> values) {
        String all = values.collect(Collectors.joining(" and "));
        return all.isEmpty() ? "" : ", with " + all;
    }

    private static String cut(String text, int length) {
        return text.codePointCount(0, text.length()) > length
                ? text.substring(0, text.offsetByCodePoints(0, length)) + "..."
                : text;
    }
}
