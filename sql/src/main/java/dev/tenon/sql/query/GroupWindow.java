package dev.tenon.sql.query;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Interval;
import dev.tenon.core.expr.WindowStruct;
import dev.tenon.core.plan.WindowColumn;
import dev.tenon.core.plan.Windowing;
import dev.tenon.core.time.FixedWindows;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A window that is written in a GROUP BY: Flink's TUMBLE, HOP and SESSION, or Spark's WINDOW and SESSION_WINDOW.
 *
 * @param function its name, in upper case
 */
record GroupWindow(String function, Expr time, Windowing windowing) {
    private static final Map<String, String> FORMS = Map.of(
            "TUMBLE", "TUMBLE(ts, size[, offset])",
            "HOP", "HOP(ts, slide, size[, offset])",
            "SESSION", "SESSION(ts, gap)",
            "WINDOW", "window(ts, size[, slide[, offset]])",
            "SESSION_WINDOW", "session_window(ts, gap)");

    private static final Pattern BOUND = Pattern.compile("(TUMBLE|HOP|SESSION)_(START|END|ROWTIME)");

    static boolean isOne(SqlNode key) {
        return key instanceof SqlNode.Invocation call && FORMS.containsKey(call.name());
    }

    /** Returns the name of the column that Spark's window in a GROUP BY adds, or null if it has no such window. */
    static @Nullable String sparksName(Select select) {
        return Stream.ofNullable(select.groupBy())
                .flatMap(groupBy -> groupBy.keys().stream())
                .filter(GroupWindow::isOne)
                .map(key -> ((SqlNode.Invocation) key).name().toLowerCase(Locale.ROOT))
                .filter(name -> name.endsWith("window"))
                .findFirst()
                .orElse(null);
    }

    /**
     * Returns a select list in which Spark's window has what the column of that name would have: {@code window.*} is
     * written out, and the call is named {@code window}.
     */
    static List<Select.Item> expand(Select select) {
        String function = sparksName(select);
        if (function == null) {
            return select.items();
        }
        List<Select.Item> items = new ArrayList<>();
        for (Select.Item item : select.items()) {
            if (item instanceof Select.Star star
                    && star.qualifier() != null
                    && star.qualifier().text().equalsIgnoreCase(function)
                    && star.except().isEmpty()) {
                for (String bound : List.of("start", "end")) {
                    Token name = new Token(Token.Kind.QUOTED_NAME, bound, "", bound, star.offset());
                    items.add(new Select.Value(new SqlNode.Name(star.qualifier(), name), bound, null));
                }
            } else if (item instanceof Select.Value value
                    && value.node() instanceof SqlNode.Invocation call
                    && call.name().equalsIgnoreCase(function)) {
                items.add(new Select.Value(call, function, value.alias()));
            } else {
                items.add(item);
            }
        }
        return items;
    }

    /** Refuses a window that stands where no GROUP BY defines it, unless it is a plain TUMBLE, which has a value there. */
    static void checkOutsideGroups(SqlNode node, ZoneId zone) {
        if (!(node instanceof SqlNode.Invocation call)
                || !(isOne(call) || BOUND.matcher(call.name()).matches())) {
            return;
        }
        String fix =
                "group by this window, or read FROM TABLE(TUMBLE(...)), HOP or SESSION and use window_start and window_end";
        if (!(call.name().equals("TUMBLE") || call.name().equals("WINDOW"))
                || call.arguments().size() > 2) {
            throw Unsupported.of(
                    call.offset(),
                    call.name() + " with these arguments, apart from a GROUP BY that has them too,",
                    fix);
        }
        if (call.arguments().size() == 2
                && !zone.equals(ZoneOffset.UTC)
                && !(call.arguments().get(1) instanceof SqlNode.Literal literal
                        && literal.value() instanceof Interval size
                        && (size.micros() <= 0
                                || FixedWindows.hopping(size.micros(), size.micros(), 0, zone)
                                        .startAtTheEpoch()))) {
            throw Unsupported.of(
                    call.offset(), call.name() + " as a value, with a timezone that moves its windows,", fix);
        }
    }

    static GroupWindow bind(SqlNode.Invocation call, WindowArguments arguments) {
        String function = call.name();
        List<SqlNode> given = call.arguments();
        int least = function.equals("HOP") ? 3 : 2;
        int most = function.startsWith("SESSION") ? 2 : function.equals("TUMBLE") ? 3 : 4;
        if (given.size() < least || given.size() > most) {
            throw new QueryError(
                    QueryError.Code.WRONG_TYPE,
                    call.offset(),
                    "%s cannot take %d arguments".formatted(function, given.size()),
                    "write " + FORMS.get(function));
        }
        SqlNode shift = given.size() == most ? given.get(most - 1) : null;
        Windowing windowing = switch (function) {
            case "TUMBLE" -> new Windowing.Fixed(arguments.hopping(given.get(1), given.get(1), shift));
            case "HOP" -> new Windowing.Fixed(arguments.hopping(given.get(2), given.get(1), shift));
            case "WINDOW" ->
                new Windowing.Fixed(arguments.hopping(given.get(1), given.get(Math.min(2, given.size() - 1)), shift));
            default -> new Windowing.Session(arguments.gap(given.get(1)));
        };
        Expr time = arguments.binder().value(given.get(0));
        List<Expr> bounds = WindowStruct.boundsOf(time);
        return new GroupWindow(function, bounds.isEmpty() ? time : bounds.get(WindowColumn.TIME.index(0)), windowing);
    }

    boolean isSparks() {
        return function.endsWith("WINDOW");
    }

    /**
     * Resolves an expression that names this window or one of its bounds, and returns null for any other.
     *
     * @param bounds the start, end and time in the aggregate's rows
     */
    @Nullable
    Expr resolve(SqlNode node, List<Expr> bounds, WindowArguments arguments) {
        if (node instanceof SqlNode.Name name && isSparks()) {
            Token qualifier = name.qualifier();
            if ((qualifier == null ? name.name() : qualifier).text().equalsIgnoreCase(function)) {
                Expr struct = WindowStruct.of(bounds);
                return qualifier == null
                        ? struct
                        : WindowStruct.field(struct, name.name().text());
            }
        } else if (node instanceof SqlNode.Invocation call) {
            Matcher bound = BOUND.matcher(call.name());
            if (bound.matches()) {
                if (!isSame(bind(new SqlNode.Invocation(bound.group(1), call.arguments(), call.offset()), arguments))) {
                    throw new QueryError(
                            QueryError.Code.WRONG_TYPE,
                            call.offset(),
                            call.name() + " names another window than the GROUP BY does",
                            "give it the same kind of window, and the same arguments");
                }
                return bounds.get(List.of("START", "END", "ROWTIME").indexOf(bound.group(2)));
            } else if (isOne(call) && isSame(bind(call, arguments))) {
                return isSparks() ? WindowStruct.of(bounds) : bounds.get(0);
            }
        }
        return null;
    }

    private boolean isSame(GroupWindow other) {
        return Grouping.isSame(time, other.time)
                && ((windowing instanceof Windowing.Session own && other.windowing instanceof Windowing.Session theirs)
                        ? Grouping.isSame(own.gap(), theirs.gap())
                        : windowing.equals(other.windowing));
    }
}
