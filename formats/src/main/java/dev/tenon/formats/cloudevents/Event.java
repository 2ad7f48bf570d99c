package dev.tenon.formats.cloudevents;

import static java.util.Objects.requireNonNull;

import dev.tenon.core.operator.Trace;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A CloudEvent, in whichever mode it came.
 *
 * @param attributes all of them, extensions too, by lower-case name; id, source and type are never missing
 * @param data empty where the event has none
 * @param isPercentEncoded whether the sender may have encoded the attributes, as the HTTP binding asks
 */
public record Event(Map<String, String> attributes, byte[] data, boolean isPercentEncoded) {
    public static final String TICK = "dev.tenon.tick";
    public static final String PING = "dev.knative.sources.ping";
    public static final String MARK = "dev.tenon.mark";

    /** Returns the marks' source. It differs from the results', so that a Trigger for the results gets no marks. */
    public static String sourceOfMarks(String pipeline) {
        return "/tenon/" + pipeline + "/marks";
    }

    public Event(Map<String, String> attributes, byte[] data) {
        this(attributes, data, false);
    }

    public Event percentEncoded() {
        return new Event(attributes, data, true);
    }

    /** Returns an attribute percent-decoded, for a column. Events are deduplicated and matched by it as sent. */
    public @Nullable String column(String attribute) {
        String value = attributes.get(attribute);
        return isPercentEncoded && value != null ? HeaderValues.decode(value) : value;
    }

    public String id() {
        return requireNonNull(attributes.get("id"));
    }

    public String source() {
        return requireNonNull(attributes.get("source"));
    }

    public String type() {
        return requireNonNull(attributes.get("type"));
    }

    /** Returns this event with its request's {@code traceparent} header, unless it has that attribute already. */
    public Event tracedBy(@Nullable String header) {
        if (header == null || attributes.containsKey(Trace.NAME)) {
            return this;
        }
        Map<String, String> traced = new HashMap<>(attributes);
        traced.put(Trace.NAME, header);
        return new Event(traced, data, isPercentEncoded);
    }

    public boolean isAlarm() {
        return AlarmEvents.TYPE.equals(type());
    }

    public boolean isMark() {
        return MARK.equals(type());
    }

    public boolean isTick() {
        return TICK.equals(type()) || PING.equals(type());
    }

    /** Checks the attributes that every CloudEvent 1.0 has. {@code place} names one as the sender would. */
    static void checkRequired(Function<String, @Nullable String> attributes, UnaryOperator<String> place) {
        for (String name : List.of("specversion", "id", "source", "type")) {
            String value = attributes.apply(name);
            if (value == null || value.isEmpty()) {
                throw new BadEvent("not a CloudEvent: " + place.apply(name)
                        + " is missing; an event needs specversion (1.0), id, source and type");
            }
        }
        String version = requireNonNull(attributes.apply("specversion"));
        if (!version.equals("1.0")) {
            throw new BadEvent(
                    "not a CloudEvent 1.0: " + place.apply("specversion") + " is " + BadEvent.quote(version));
        }
    }
}
