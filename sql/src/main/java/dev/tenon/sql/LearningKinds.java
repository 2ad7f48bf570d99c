package dev.tenon.sql;

import dev.tenon.join.spec.Column;
import dev.tenon.join.spec.From;
import dev.tenon.join.spec.Schema;
import dev.tenon.join.value.Type;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@code socket} and {@code rate}, which bring columns and a time of their own. */
final class LearningKinds {
    static final String TIME = "timestamp";

    private LearningKinds() {}

    static From socket(Value value) {
        Mapping settings = value.mapping().allow("host", "port", "format");
        Value host = settings.required("host", "localhost");
        if (!host.text().matches("[\\w.-]+|\\[?[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*]?")) {
            throw host.isNot("a host's name or address", "write it without a scheme or a port: host: localhost");
        }
        return new From.Socket(
                host.text(),
                (int) settings.required("port", "9999").wholeNumber(1, 65_535),
                settings.optional("format")
                        .map(format -> format.oneOf(List.of("text", "json")).equals("json"))
                        .orElse(false));
    }

    static From rate(Value value) {
        return new From.Rate((int) value.mapping()
                .allow("rows-per-second")
                .required("rows-per-second", "10")
                .wholeNumber(1, 1_000_000));
    }

    /** The columns that a source has without declaring them. */
    static List<Column> columnsOf(@Nullable From from) {
        if (from instanceof From.Socket socket && socket.isJson()) {
            return List.of(new Column(TIME, Type.TIMESTAMP, new Column.Attribute(TIME), ChronoUnit.MILLIS, null));
        } else if (from instanceof From.Socket || from instanceof From.Rate) {
            return List.of(
                    Column.of("value", from instanceof From.Rate ? Type.LONG : Type.STRING),
                    Column.of(TIME, Type.TIMESTAMP));
        }
        return List.of();
    }

    /** Whether those are all that its rows have, so that none need be declared. */
    static boolean needsNoColumns(@Nullable From from) {
        return from instanceof From.Rate || (from instanceof From.Socket socket && !socket.isJson());
    }

    /** The column that holds each row's arrival, which is never out of order. */
    static OptionalInt arrival(@Nullable From from, Schema schema) {
        List<Column.Reads> stamps = columnsOf(from).stream()
                .filter(column -> column.name().equals(TIME))
                .map(Column::reads)
                .toList();
        return IntStream.range(0, schema.columns().size())
                .filter(position -> schema.columns().get(position).type() == Type.TIMESTAMP
                        && stamps.contains(schema.columns().get(position).reads()))
                .findFirst();
    }
}
