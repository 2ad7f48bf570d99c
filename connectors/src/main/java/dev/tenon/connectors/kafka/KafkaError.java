package dev.tenon.connectors.kafka;

import dev.tenon.engine.connector.ConnectorError;

/** Trouble with Kafka or a schema registry. */
public final class KafkaError extends ConnectorError {
    private static final long serialVersionUID = 1;

    KafkaError(String message, boolean mayPass) {
        super(message, mayPass);
    }

    String words() {
        return String.valueOf(getMessage());
    }
}
