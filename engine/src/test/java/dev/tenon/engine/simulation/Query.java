package dev.tenon.engine.simulation;

import static dev.tenon.state.ManualClock.SECOND;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * A random chain of joins over the sources a, b and c, the changing table t and the fixed table u. Every feed has the
 * columns id, k, v and ts, and the relation at each position is called r0, r1 and so on.
 *
 * @param visible the positions whose columns can be selected
 */
record Query(List<Link> links, List<Integer> visible, String where) {
    enum Shape {
        INTERVAL,
        WINDOW,
        RETENTION,
        TEMPORAL,
        LOOKUP
    }

    /**
     * @param anchor the earlier position whose time is compared
     * @param low in seconds, as is {@code high}, which is also a window's size
     * @param rest the key and further conditions, which Tenon and the oracle spell alike
     * @param oneSided whether a condition reads one side alone, so that some rows can never match
     */
    record Link(
            int position,
            String feed,
            String type,
            Shape shape,
            int anchor,
            int low,
            int high,
            boolean strict,
            String rest,
            boolean oneSided) {
        String sql() {
            String own = "r" + position + ".ts";
            String other = "r" + anchor + ".ts";
            String time = switch (shape) {
                case INTERVAL ->
                    " AND %s >%s %s AND %s <%s %s"
                            .formatted(own, orEqual(), plus(other, low), own, orEqual(), plus(other, high));
                case WINDOW ->
                    " AND TUMBLE(%s, INTERVAL '%d' SECOND) = TUMBLE(%s, INTERVAL '%d' SECOND)"
                            .formatted(own, high, other, high);
                case RETENTION, TEMPORAL, LOOKUP -> "";
            };
            String asOf = shape == Shape.TEMPORAL ? " FOR SYSTEM_TIME AS OF " + other : "";
            return "%s JOIN %s%s AS r%d ON %s%s".formatted(type, feed, asOf, position, rest, time);
        }

        String orEqual() {
            return strict ? "" : "=";
        }

        boolean isFilter() {
            return type.equals("LEFT SEMI") || type.equals("LEFT ANTI");
        }

        boolean isBounded() {
            return shape == Shape.INTERVAL || shape == Shape.WINDOW;
        }

        /** The last time that a partner of a left or right row can have. */
        long lastPartner(boolean ofLeft, long time) {
            if (shape == Shape.WINDOW) {
                return (time / (high * SECOND) + 1) * high * SECOND - 1;
            }
            return time + (ofLeft ? high : -low) * SECOND - (strict ? 1 : 0);
        }

        private static String plus(String time, int seconds) {
            return "%s %s INTERVAL '%d' SECOND".formatted(time, seconds < 0 ? "-" : "+", Math.abs(seconds));
        }
    }

    static Query draw(Dice dice, int length) {
        List<Link> links = new ArrayList<>();
        List<Integer> visible = new ArrayList<>(List.of(0));
        List<Integer> streams = new ArrayList<>(List.of(0));
        boolean unbounded = false;
        for (int position = 1; position <= length; position++) {
            Shape shape = dice.pick(
                    unbounded
                            ? List.of(Shape.RETENTION, Shape.LOOKUP)
                            : List.of(
                                    Shape.INTERVAL,
                                    Shape.INTERVAL,
                                    Shape.INTERVAL,
                                    Shape.INTERVAL,
                                    Shape.WINDOW,
                                    Shape.WINDOW,
                                    Shape.WINDOW,
                                    Shape.TEMPORAL,
                                    Shape.TEMPORAL,
                                    Shape.LOOKUP,
                                    Shape.RETENTION));
            Link link = link(dice, position, shape, dice.pick(streams), dice.pick(visible));
            links.add(link);
            unbounded |= shape == Shape.RETENTION;
            if (!link.isFilter()) {
                visible.add(position);
                if (link.isBounded()) {
                    streams.add(position);
                }
            }
        }
        String column = "r" + dice.pick(visible) + ".v";
        String where = dice.percent(70)
                ? "TRUE"
                : dice.pick(List.of(
                        column + " > 1",
                        column + " IS NULL",
                        "COALESCE(" + column + ", 0) <> r0.v",
                        column + " < 4 OR r0.k = 1"));
        return new Query(links, visible, where);
    }

    private static Link link(Dice dice, int position, Shape shape, int anchor, int partner) {
        List<String> types = List.of("INNER", "LEFT", "LEFT SEMI", "LEFT ANTI", "RIGHT", "FULL", "LEFT", "FULL");
        String type =
                dice.pick(types.subList(0, shape == Shape.TEMPORAL ? 2 : shape == Shape.LOOKUP ? 4 : types.size()));
        String feed =
                shape == Shape.TEMPORAL ? "t" : shape == Shape.LOOKUP ? "u" : dice.pick(List.of("a", "b", "b", "c"));
        String own = "r" + position;
        String other = "r" + partner;
        String column = shape == Shape.LOOKUP && dice.percent(50) ? ".id" : ".k";
        String equals = shape != Shape.TEMPORAL && dice.percent(15) ? " IS NOT DISTINCT FROM " : " = ";
        String rest = own + column + equals + other + ".k";
        if (dice.percent(25)) {
            rest += " AND " + own + ".v <= " + other + ".v";
        }
        boolean oneSided = dice.percent(20);
        if (oneSided) {
            rest += " AND " + (dice.percent(50) ? own : other) + ".v <> 2";
        }
        boolean strict = dice.percent(30);
        int low = dice.between(-8, 4);
        int high = shape == Shape.WINDOW ? dice.oneOf(1, 3, 5, 10) : low + dice.between(strict ? 1 : 0, 12);
        return new Link(position, feed, type, shape, anchor, low, high, strict, rest, oneSided);
    }

    String sql() {
        return "SELECT %s FROM a AS r0 %s%s"
                .formatted(
                        visible.stream()
                                .map(at -> "r%d.id AS id%d, r%d.v AS v%d".formatted(at, at, at, at))
                                .collect(Collectors.joining(", ")),
                        links.stream().map(Link::sql).collect(Collectors.joining(" ")),
                        where.equals("TRUE") ? "" : " WHERE " + where);
    }

    Set<String> feeds() {
        Set<String> feeds = new TreeSet<>(Set.of("a"));
        links.forEach(link -> feeds.add(link.feed()));
        return feeds;
    }

    boolean has(Shape shape) {
        return links.stream().anyMatch(link -> link.shape() == shape);
    }

    /** Whether the watermark, and not {@code deduplicate} alone, keeps every source's repeats out. */
    boolean judgesEverySource() {
        return !has(Shape.RETENTION) && links.stream().anyMatch(link -> link.shape() != Shape.LOOKUP);
    }
}
