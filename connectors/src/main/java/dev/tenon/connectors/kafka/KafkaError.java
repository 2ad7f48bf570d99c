package dev.tenon.connectors.kafka;

import dev.tenon.engine.connector.ConnectorError;

/** A failure of Kafka or of a schema registry. */
public final class KafkaError extends ConnectorError {
    private static final long serialVersionUID = 1;

    KafkaError(String message, boolean mayPass) {
        super(message, mayPass);
    }

    String words() {
        return String.valueOf(getMessage());
    }
}
