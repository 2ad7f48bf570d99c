package dev.tenon.tools.knative;

import dev.tenon.formats.cloudevents.AlarmEvents;
import java.time.Duration;

/**
 * Builds the Triggers that deliver an alarm after a delay. Delivery fails twice on purpose, and the event then goes to
 * the dead-letter sink, which is the join.
 */
final class AlarmTriggers {
    /**
     * An address at which delivery always fails and which needs no pod: the Kafka broker's ingress answers 404 to a
     * path that names no Broker. Where it is not installed the attempt fails as well, and no Broker ever gets the alarm
     * a second time.
     */
    private static final String NOWHERE = "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm";

    private AlarmTriggers() {}

    static String part(Duration delay) {
        return "alarm-" + AlarmEvents.subject(delay);
    }

    /** Makes the Trigger unordered, because in an ordered one an alarm would wait for the one before it. */
    static YamlMapping annotations() {
        return YamlMapping.of("kafka.eventing.knative.dev/delivery.order", "unordered");
    }

    /**
     * Builds the spec. The back-off is half the delay, because the Kafka broker waits twice that before the first
     * retry.
     */
    static YamlMapping spec(String pipeline, Duration delay, String join, ManifestOptions options) {
        YamlMapping attributes = YamlMapping.of("type", AlarmEvents.TYPE)
                .and("source", AlarmEvents.source(pipeline))
                .and("subject", AlarmEvents.subject(delay));
        return YamlMapping.of("broker", options.broker())
                .and("filter", YamlMapping.of("attributes", attributes))
                .and("subscriber", YamlMapping.of("uri", NOWHERE))
                .and(
                        "delivery",
                        YamlMapping.of("retry", 1)
                                .and("backoffPolicy", "exponential")
                                .and("backoffDelay", delay.dividedBy(2).toString())
                                .and("timeout", options.delivery().timeout().toString())
                                .and("deadLetterSink", Destinations.service(join)));
    }
}
