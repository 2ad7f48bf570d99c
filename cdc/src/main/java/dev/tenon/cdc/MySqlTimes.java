package dev.tenon.cdc;

import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Properties;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Gives MySQL's dates as text, and a zero date as NULL; Debezium would make it 1970 in a column that is NOT NULL. */
public final class MySqlTimes implements CustomConverter<SchemaBuilder, RelationalColumn> {
    @Override
    public void configure(Properties settings) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        String type = column.typeName().toUpperCase(Locale.ROOT);
        if (type.equals("DATE") || type.equals("DATETIME") || type.equals("TIMESTAMP")) {
            registration.register(SchemaBuilder.string().optional(), value -> text(value, type.equals("TIMESTAMP")));
        }
    }

    private static @Nullable String text(@Nullable Object value, boolean isInstant) {
        LocalDateTime utc;
        if (value instanceof Timestamp timestamp) {
            utc = timestamp.toLocalDateTime();
        } else if (value instanceof ZonedDateTime zoned) {
            utc = LocalDateTime.ofInstant(zoned.toInstant(), ZoneOffset.UTC);
        } else if (value instanceof OffsetDateTime offset) {
            utc = LocalDateTime.ofInstant(offset.toInstant(), ZoneOffset.UTC);
        } else if (value instanceof LocalDateTime local) {
            utc = local;
        } else {
            return value == null || value.toString().startsWith("0000-00-00") ? null : value.toString();
        }
        String text = DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(utc);
        if (!isInstant) {
            return text;
        }
        // A TIMESTAMP starts one second after the epoch, which itself stands for the zero date.
        return utc.toEpochSecond(ZoneOffset.UTC) == 0 ? null : text + "Z";
    }
}
