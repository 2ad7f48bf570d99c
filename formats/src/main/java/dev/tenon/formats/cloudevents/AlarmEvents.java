package dev.tenon.formats.cloudevents;

import dev.tenon.state.header.Alarms;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An alarm as a CloudEvent. Its subject chooses the Trigger that delays it, and its id says when it was sent. */
public final class AlarmEvents {
    public static final String TYPE = "dev.tenon.alarm";

    private static final Pattern ID = Pattern.compile("(\\d{1,4})m-(\\d{1,18})");

    private AlarmEvents() {}

    /** Returns the alarms' source. It differs from the output's, so that a Trigger for the output gets no alarms. */
    public static String source(String pipeline) {
        return "/tenon/" + pipeline + "/alarms";
    }

    public static String subject(Duration delay) {
        return delay.toMinutes() + "m";
    }

    public static Map<String, String> headers(String pipeline, Alarms.Alarm alarm) {
        String subject = subject(alarm.delay());
        return Map.of(
                "ce-type",
                TYPE,
                "ce-source",
                source(pipeline),
                "ce-subject",
                subject,
                "ce-id",
                subject + "-" + alarm.sentAtMicros());
    }

    /** Returns the alarm, or empty if the event is not one of this pipeline's alarms. */
    public static Optional<Alarms.Alarm> read(String pipeline, Event event) {
        Matcher id = ID.matcher(event.id());
        return event.type().equals(TYPE) && event.source().equals(source(pipeline)) && id.matches()
                ? Optional.of(
                        new Alarms.Alarm(Duration.ofMinutes(Long.parseLong(id.group(1))), Long.parseLong(id.group(2))))
                : Optional.empty();
    }
}
