package dev.tenon.cdc;

import io.debezium.relational.Column;
import io.debezium.relational.RelationalDatabaseSchema;
import io.debezium.relational.Table;
import io.debezium.relational.TableId;
import io.debezium.relational.ValueConverter;
import io.debezium.relational.ValueConverterProvider;
import io.debezium.snapshot.spi.SnapshotQuery;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.time.Year;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Converts the values that Debezium would give differently from the database, by snapshot or by log. */
record MySqlValues(ValueConverterProvider debezium, Capture capture, RelationalDatabaseSchema schema)
        implements ValueConverterProvider {
    private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");
    private static final Pattern TEXT = Pattern.compile("(VAR)?CHAR(ACTER)?|\\w*TEXT|LONG");
    /** The log gives the year 0000 as 1900, which a YEAR column cannot otherwise hold. */
    private static final int ZERO_YEAR = 1900;

    /** Installs these converters in a connector that has not read anything yet. */
    static void install(RelationalDatabaseSchema schema, Capture capture) {
        Object builder = DebeziumInternals.read(schema, "schemaBuilder");
        String field = "valueConverterProvider";
        ValueConverterProvider debezium = (ValueConverterProvider) DebeziumInternals.read(builder, field);
        DebeziumInternals.replace(builder, field, new MySqlValues(debezium, capture, schema));
        List.copyOf(schema.tableIds()).forEach(table -> schema.refresh(schema.tableFor(table)));
    }

    /** Builds a snapshot's query, selecting each column in a form that loses nothing of its value. */
    record Select(SnapshotQuery debezium, RelationalDatabaseSchema schema) implements SnapshotQuery {
        @Override
        public Optional<String> snapshotQuery(String quotedTable, List<String> quotedColumns) {
            Optional<Table> table = schema.tableIds().stream()
                    .filter(id -> id.toQuotedString('`').equals(quotedTable))
                    .findFirst()
                    .map(schema::tableFor);
            List<String> list = quotedColumns.stream()
                    .map(quoted -> table.map(found -> found.columnWithName(
                                    SqlTokens.of(quoted).tokens().get(0).text()))
                            .map(column -> selected(column, quoted))
                            .orElse(quoted))
                    .toList();
            return debezium.snapshotQuery(quotedTable, list);
        }

        @Override
        public String name() {
            return debezium.name();
        }

        @Override
        public void configure(Map<String, ?> settings) {}
    }

    /** How a snapshot selects a column. The server prints six digits of a FLOAT, and a driver makes 2000 of the year 0. */
    private static String selected(Column column, String quotedName) {
        return switch (typeOf(column)) {
            case "FLOAT" -> "%s * 1e0 AS %1$s".formatted(quotedName);
            case "YEAR" -> "%s + 0 AS %1$s".formatted(quotedName);
            default -> quotedName;
        };
    }

    @Override
    public @Nullable SchemaBuilder schemaBuilder(Column column) {
        return debezium.schemaBuilder(column);
    }

    @Override
    public @Nullable ValueConverter converter(Column column, Field field) {
        ValueConverter usual = debezium.converter(column, field);
        String type = typeOf(column);
        if (type.equals("ENUM") || type.equals("SET")) {
            LongFunction<String> text = labels(column, type.equals("SET"));
            return taking(Number.class, number -> text.apply(number.longValue()), usual);
        } else if (type.equals("UUID")) {
            return taking(byte[].class, MySqlValues::uuid, usual);
        } else if (column.length() == MySqlDdl.INET4_LENGTH) {
            return taking(byte[].class, InetText::ofVersion4, usual);
        } else if (column.length() == MySqlDdl.INET6_LENGTH) {
            return taking(byte[].class, InetText::ofVersion6, usual);
        } else if (type.equals("YEAR")) {
            return taking(
                    Year.class,
                    year -> year.getValue() == ZERO_YEAR ? 0 : year.getValue(),
                    taking(Number.class, Number::intValue, usual));
        } else if (type.equals("JSON")) {
            return value -> value instanceof byte[] bytes && MySqlJson.isBinary(bytes)
                    ? MySqlJson.text(bytes)
                    : usual.convert(value);
        } else if (field.schema().type() == Schema.Type.FLOAT64
                && column.scale().isPresent()) {
            return taking(Number.class, number -> rounded(number, column.scale().orElseThrow()), usual);
        } else if (TEXT.matcher(type).matches() && "latin1".equalsIgnoreCase(column.charsetName())) {
            return taking(byte[].class, MySqlValues::latin1, usual);
        }
        return usual;
    }

    /** Returns a column's type name without UNSIGNED and the like. */
    private static String typeOf(Column column) {
        return column.typeName().toUpperCase(Locale.ROOT).split("[ (]", -1)[0];
    }

    private static <T> ValueConverter taking(Class<T> type, Function<T, Object> own, ValueConverter others) {
        return value -> type.isInstance(value) ? own.apply(type.cast(value)) : others.convert(value);
    }

    /** Prints a UUID, restoring the trailing zero bytes that the log omits. */
    private static String uuid(byte[] logged) {
        ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(logged, 16));
        return new UUID(bytes.getLong(), bytes.getLong()).toString();
    }

    /** Rounds to the column's scale, since a FLOAT(7,2) shows 1.23 but stores the nearest binary number. */
    private static double rounded(Number number, int scale) {
        return new BigDecimal(number.doubleValue())
                .setScale(scale, RoundingMode.HALF_EVEN)
                .doubleValue();
    }

    /** MySQL's latin1 is Windows-1252, in which the five bytes that have no character stand for themselves. */
    private static String latin1(byte[] bytes) {
        char[] letters = new String(bytes, WINDOWS_1252).toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (letters[i] == '\uFFFD') {
                letters[i] = (char) Byte.toUnsignedInt(bytes[i]);
            }
        }
        return new String(letters);
    }

    /**
     * Maps the number that the log has for an ENUM or SET to its text. A table's definition shows a question mark for
     * each emoji in a label, so such a label has to be read from a row.
     */
    private LongFunction<String> labels(Column column, boolean isSet) {
        List<String> labels = column.enumValues().stream().map(SqlTokens::label).toList();
        Map<Long, String> asked = new HashMap<>();
        return number -> {
            String defined = isSet ? members(labels, number) : number == 0 ? "" : labels.get((int) number - 1);
            return defined.contains("?")
                    ? asked.computeIfAbsent(number, unused -> fromRow(column, number, defined))
                    : defined;
        };
    }

    private static String members(List<String> labels, long bits) {
        return IntStream.range(0, Long.SIZE)
                .filter(bit -> (bits >>> bit & 1) == 1)
                .mapToObj(labels::get)
                .collect(Collectors.joining(","));
    }

    /** Reads a label from a row. It fails if no row has the value any more, and then the change cannot be read. */
    private String fromRow(Column column, long number, String defined) {
        TableId table = tableOf(column);
        try (SqlConnection sql = SqlConnection.connect(capture)) {
            String from = sql.quote(table.catalog()) + "." + sql.quote(table.table());
            String query = "SELECT %s FROM %s WHERE CAST(%1$s AS UNSIGNED) = %s LIMIT 1"
                    .formatted(sql.quote(column.name()), from, Long.toUnsignedString(number));
            return SqlConnection.withoutNulls(sql.run(query)).stream()
                    .map(row -> row.get(0))
                    .filter(text -> asDefined(text).equals(asDefined(defined)))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** Finds a column's table by identity, since columns of different tables can be equal. */
    @SuppressWarnings("ReferenceEquality")
    private TableId tableOf(Column column) {
        return schema.tableIds().stream()
                .filter(id -> schema.tableFor(id).columnWithName(column.name()) == column)
                .findFirst()
                .orElseThrow();
    }

    private static String asDefined(String text) {
        return text.replaceAll("[^\\x00-\\uFFFF]", "?");
    }
}
