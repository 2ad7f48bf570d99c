package dev.tenon.bench.peers;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Groups of labelled bars on one scale, as SVG. */
final class Chart {
    private static final int LINE = 22;
    private static final int GAP = 12;
    private static final int LONGEST_BAR = 400;

    record Bar(String name, double value, boolean stressed) {}

    private final Map<String, List<Bar>> groups = new LinkedHashMap<>();

    void add(String group, List<Bar> bars) {
        groups.put(group, bars);
    }

    String svg() {
        double greatest = groups.values().stream()
                .flatMap(List::stream)
                .mapToDouble(Bar::value)
                .max()
                .orElse(1);
        StringBuilder body = new StringBuilder();
        int top = 2 * LINE;
        for (Map.Entry<String, List<Bar>> group : groups.entrySet()) {
            body.append(String.format(
                    Locale.ROOT, "<text x='12' y='%d' font-weight='bold'>%s</text>\n", top + 14, group.getKey()));
            for (Bar bar : group.getValue()) {
                body.append(draw(bar, top, Math.round(bar.value() / greatest * LONGEST_BAR)));
                top += LINE;
            }
            top += GAP;
        }
        return String.format(Locale.ROOT, """
                <svg xmlns='http://www.w3.org/2000/svg' width='720' height='%d' font-family='sans-serif' font-size='13'>
                <rect width='100%%' height='100%%' fill='white'/>
                <text x='12' y='24' font-size='15'>Events per CPU-second, Kafka to Kafka (more is better)</text>
                %s</svg>
                """, top, body);
    }

    private static String draw(Bar bar, int top, long length) {
        return String.format(
                Locale.ROOT,
                """
                <g transform='translate(240 %d)'><text x='-8' y='14' text-anchor='end'>%s</text>\
                <rect width='%d' height='18' fill='%s'/><text x='%d' y='14'>%,.0f</text></g>
                """,
                top,
                bar.name(),
                length,
                bar.stressed() ? "#1f6fb2" : "#b4bcc4",
                length + 6,
                bar.value());
    }
}
