package dev.tenon.delta;

import dev.tenon.join.plan.Plan;
import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SourceKind;
import dev.tenon.join.spec.To;
import java.util.Optional;

/** {@code delta: {path: lake/orders}}, as a source and as a sink. */
public final class DeltaConnector implements ConnectorSyntax.OfSource, ConnectorSyntax.OfSink {
    @Override
    public SourceKind kind() {
        return SourceKind.VERSIONED_TABLE;
    }

    @Override
    public From parseFrom(Setting settings) {
        return DeltaSettings.from(settings);
    }

    @Override
    public To parseTo(Setting settings, Plan plan) {
        return DeltaSettings.to(settings, plan);
    }

    @Override
    public Optional<String> standIn(String key, String variable) {
        return key.equals("commit-every") ? Optional.of("1h") : Optional.empty();
    }
}
