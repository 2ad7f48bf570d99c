package dev.tenon.connectors.rate;

import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SourceKind;

/** {@code rate: {rows-per-second: 10}}. */
public final class RateConnector implements ConnectorSyntax.OfSource {
    @Override
    public SourceKind kind() {
        return SourceKind.STREAM;
    }

    @Override
    public From parseFrom(Setting settings) {
        Setting.Keys keys = settings.mapping().allow("rows-per-second");
        return new RateFrom((int) keys.required("rows-per-second", "10").wholeNumber(1, 1_000_000));
    }
}
