package dev.tenon.blackbox.knative;

import java.util.HashMap;
import java.util.Map;

/** A CloudEvent as a broker holds it. An empty content type is none. */
record Message(Map<String, String> attributes, String contentType, String body) {
    static final String KAFKA_TYPE = "dev.knative.kafka.event";
    static final String KAFKA_SOURCE = "/apis/v1/namespaces/shop/kafkasources/shop#";

    static Message of(String type, String id, String json) {
        return new Message(
                Map.of("specversion", "1.0", "id", id, "source", "/shop", "type", type), "application/json", json);
    }

    /** A plain Kafka record, as KafkaSource wraps it. */
    static Message record(String topic, int offset, String key, String value) {
        return new Message(
                Map.of(
                        "specversion",
                        "1.0",
                        "id",
                        "partition:0/offset:" + offset,
                        "type",
                        KAFKA_TYPE,
                        "source",
                        KAFKA_SOURCE + topic,
                        "subject",
                        "partition:0#" + offset,
                        "time",
                        "2026-01-05T10:00:01.25Z",
                        "key",
                        key,
                        "partitionkey",
                        key),
                "",
                value);
    }

    Message with(String attribute, String value) {
        Map<String, String> more = new HashMap<>(attributes);
        more.put(attribute, value);
        return new Message(more, contentType, body);
    }

    Map<String, String> headers() {
        Map<String, String> headers = new HashMap<>(Map.of("Prefer", "reply", "Kn-Namespace", "shop"));
        attributes.forEach((name, value) -> headers.put("ce-" + name, value));
        if (!contentType.isEmpty()) {
            headers.put("content-type", contentType);
        }
        return headers;
    }
}
