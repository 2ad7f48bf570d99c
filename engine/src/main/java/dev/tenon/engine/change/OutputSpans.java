package dev.tenon.engine.change;

import dev.tenon.core.time.Times;
import dev.tenon.state.header.Header;
import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The spans of event time whose results a pipeline sends: all of them, until a cutover leaves some to another. */
public final class OutputSpans {
    /** The prefix of header numbers that end in a time, and are 1 if results are sent from then on and 0 if not. */
    private static final String SWITCH = "emit:";

    private static final String LATEST = "latestResult";

    private final NavigableMap<Long, Boolean> switches = new TreeMap<>();

    private OutputSpans() {}

    public static OutputSpans of(Header header) {
        OutputSpans spans = new OutputSpans();
        stored(header)
                .forEach((name, on) -> spans.switches.put(Long.parseLong(name.substring(SWITCH.length())), on != 0));
        return spans;
    }

    /** From each of these times on, whether results are sent. */
    public NavigableMap<Long, Boolean> switches() {
        return Collections.unmodifiableNavigableMap(switches);
    }

    public boolean covers(long timeMicros) {
        Map.Entry<Long, Boolean> last = switches.floorEntry(timeMicros);
        return last == null || last.getValue();
    }

    /** Returns whether {@code sends} already applies to every result from this time on. */
    public boolean isAlreadyFrom(long timeMicros, boolean sends) {
        return covers(timeMicros) == sends
                && !switches.tailMap(timeMicros, false).containsValue(!sends);
    }

    /** Replaces what was set from this time on. A pipeline that first takes over sends nothing earlier. */
    public static void set(Header header, long timeMicros, boolean sends) {
        OutputSpans spans = of(header);
        if (spans.switches.isEmpty()) {
            spans.switches.put(Times.BEGINNING, !sends);
        }
        spans.switches.tailMap(timeMicros, true).clear();
        if (spans.covers(timeMicros) != sends) {
            spans.switches.put(timeMicros, sends);
        }
        stored(header).clear();
        spans.switches.forEach((time, on) -> header.numbers.put(SWITCH + time, on ? 1L : 0L));
    }

    public static void copy(Header from, Header to) {
        to.numbers.putAll(stored(from));
    }

    /** The latest event time of a result that has been sent or withheld: up to there, it is too late to switch. */
    public static long latestResult(Header header) {
        return header.numbers.getOrDefault(LATEST, Times.BEGINNING);
    }

    public static void noteResult(Header header, long timeMicros) {
        if (timeMicros > latestResult(header)) {
            header.numbers.put(LATEST, timeMicros);
        }
    }

    private static Map<String, Long> stored(Header header) {
        return header.numbers.subMap(SWITCH, SWITCH + Character.MAX_VALUE);
    }
}
