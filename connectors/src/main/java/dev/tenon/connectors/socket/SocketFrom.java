package dev.tenon.connectors.socket;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.value.Type;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** The settings of a {@code socket} source, whose lines are plain text or JSON objects. */
record SocketFrom(String host, int port, boolean isJson) implements From {
    private static final String TIME = "timestamp";

    @Override
    public String connector() {
        return "socket";
    }

    @Override
    public SourceKind kind() {
        return SourceKind.STREAM;
    }

    @Override
    public boolean hasEventIds() {
        return true;
    }

    @Override
    public List<Column> builtInColumns() {
        return isJson
                ? List.of(new Column(TIME, Type.TIMESTAMP, new Column.Attribute(TIME), ChronoUnit.MILLIS, null))
                : List.of(Column.of("value", Type.STRING), Column.of(TIME, Type.TIMESTAMP));
    }

    @Override
    public boolean needsColumns() {
        return isJson;
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
