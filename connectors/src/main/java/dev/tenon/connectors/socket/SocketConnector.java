package dev.tenon.connectors.socket;

import dev.tenon.join.spec.ConnectorSyntax;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Setting;
import dev.tenon.join.spec.SourceKind;
import java.util.List;

/** {@code socket: {host: localhost, port: 9999}}. */
public final class SocketConnector implements ConnectorSyntax.OfSource {
    @Override
    public SourceKind kind() {
        return SourceKind.STREAM;
    }

    @Override
    public From parseFrom(Setting settings) {
        Setting.Keys keys = settings.mapping().allow("host", "port", "format");
        Setting host = keys.required("host", "localhost");
        if (!host.text().matches("[\\w.-]+|\\[?[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*]?")) {
            throw host.isNot("a host's name or address", "write it without a scheme or a port: host: localhost");
        }
        return new SocketFrom(
                host.text(),
                (int) keys.required("port", "9999").wholeNumber(1, 65_535),
                keys.optional("format")
                        .map(format -> format.oneOf(List.of("text", "json")).equals("json"))
                        .orElse(false));
    }
}
