package dev.tenon.connectors.socket;

import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.engine.connector.Check;
import dev.tenon.engine.connector.PollingReader;
import dev.tenon.engine.connector.ReaderSetup;
import dev.tenon.engine.connector.SourceConnector;
import dev.tenon.engine.connector.SourceReader;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.state.Clock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The source that reads lines from a TCP server, configured as {@code socket: {host: localhost, port: 9999}}. */
public final class SocketConnector implements SourceConnector<SocketFrom> {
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

    @Override
    public List<SourceReader> readers(Map<Feed, SocketFrom> feeds, ReaderSetup setup) {
        RecordLimits limits = RecordLimits.from(setup.environment());
        List<SourceReader> readers = new ArrayList<>();
        feeds.forEach((feed, server) -> readers.add(PollingReader.of(
                feed, new SocketReader((Source) feed, server, limits, Clock.SYSTEM, setup.warn()), setup)));
        return readers;
    }

    @Override
    public List<Check> checks(Map<Feed, SocketFrom> feeds, Check.Context context) {
        List<Check> checks = new ArrayList<>();
        feeds.forEach((feed, server) -> checks.add(new Check(feed.name() + ": " + server, () -> problems(server))));
        return checks;
    }

    private static List<String> problems(SocketFrom server) {
        try {
            SocketReader.connect(server).close();
            return List.of();
        } catch (IOException refused) {
            return List.of("cannot connect (%s): start something that listens there, such as: nc -lk %d"
                    .formatted(refused.getMessage(), server.port()));
        }
    }
}
