package dev.tenon.tools.knative;

import dev.tenon.formats.cloudevents.AlarmEvents;
import java.time.Duration;

/** A Trigger that gives an event back after a delay: it fails twice, and its dead-letter sink is the join. */
final class AlarmTriggers {
    /**
     * The Kafka broker's ingress answers 404 to a path that names no Broker, and costs no pod. Where it is not
     * installed the attempt fails as well, and no Broker ever gets the alarm a second time.
     */
    private static final String NOWHERE = "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/tenon.alarm";

    private AlarmTriggers() {}

    static String part(Duration delay) {
        return "alarm-" + AlarmEvents.subject(delay);
    }

    /** In an ordered Trigger, an alarm would wait for the one before it. */
    static YamlMapping annotations() {
        return YamlMapping.of("kafka.eventing.knative.dev/delivery.order", "unordered");
    }

    /** The Kafka broker waits twice the back-off before the first retry. */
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
