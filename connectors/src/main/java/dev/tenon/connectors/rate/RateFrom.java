package dev.tenon.connectors.rate;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.From;
import dev.tenon.core.spec.SourceKind;
import dev.tenon.core.value.Type;
import java.util.List;
import java.util.OptionalInt;

/** The settings of a {@code rate} source, which counts upwards at a fixed number of rows a second. */
record RateFrom(int rowsPerSecond) implements From {
    @Override
    public String connector() {
        return "rate";
    }

    @Override
    public SourceKind kind() {
        return SourceKind.STREAM;
    }

    @Override
    public List<Column> builtInColumns() {
        return List.of(Column.of("value", Type.LONG), Column.of("timestamp", Type.TIMESTAMP));
    }

    @Override
    public OptionalInt knownRowsPerSecond() {
        return OptionalInt.of(rowsPerSecond);
    }
}
