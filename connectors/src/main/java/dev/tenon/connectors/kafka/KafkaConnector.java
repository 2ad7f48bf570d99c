package dev.tenon.connectors.kafka;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SourceKind;
import dev.tenon.join.spec.To;
import java.util.Map;
import java.util.Optional;

/** {@code kafka: {bootstrap: localhost:9092, topic: payments}}, as a source and as a sink. */
public final class KafkaConnector implements ConnectorSyntax.OfSource, ConnectorSyntax.OfSink {
    @Override
    public SourceKind kind() {
        return SourceKind.LOG;
    }

    @Override
    public From parseFrom(Setting settings) {
        return KafkaSettings.from(settings);
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        return KafkaSettings.to(settings, plan);
    }

    @Override
    public Optional<String> standIn(String key, String variable) {
        return Optional.ofNullable(
                Map.of("bootstrap", "host.invalid:9092", "schema-registry", "http://host.invalid", "topic", variable)
                        .get(key));
    }
}
