package dev.tenon.engine.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.expr.Expr;
import dev.tenon.core.expr.Failures;
import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.value.Type;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.engine.encode.OutputSchema;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowDecoderTest {
    private static RowDecoder decoder(Column... columns) {
        return new RowDecoder(Schema.of(List.of(columns)));
    }

    private static Column column(String name, Type type, Column.Reads reads) {
        return new Column(name, type, reads, ChronoUnit.MILLIS, null);
    }

    private static Column nested(String name, Type type, String... path) {
        return column(name, type, new Column.Field(List.of(path)));
    }

    private static String read(RowDecoder decoder, String json) {
        return read(decoder, JsonRecord.of(json.getBytes(UTF_8)));
    }

    /** The row as JSON, or the reason for its rejection. */
    private static String read(RowDecoder decoder, RawRecord record) {
        List<Column> columns =
                decoder.columns().stream().map(ColumnReader::column).toList();
        try {
            Object[] values = decoder.decode(record, Map.of("timestamp", "1000")::get);
            return new String(new OutputRow(OutputSchema.of(columns), values).json(), UTF_8);
        } catch (BadRow e) {
            return e.reason();
        }
    }

    @Test
    void aTypedValueGivesWhatItsJsonGivesInAColumnOfAnyType() {
        Instant time = Instant.parse("2024-03-31T01:30:00.123456789Z");
        List<Object> values = Arrays.asList(
                null,
                true,
                "7",
                "NA",
                ByteBuffer.wrap(new byte[] {1, -2}),
                0L,
                1L,
                20_240_304L,
                1_700_000_000L,
                1_700_000_000_000L,
                Long.MIN_VALUE,
                0.1f,
                0.1,
                -0.0,
                1e300,
                Double.NaN,
                Float.NEGATIVE_INFINITY,
                new BigDecimal("1.50"),
                new BigDecimal("1E+3"),
                new BigDecimal("1E-20"),
                new BigDecimal("1E+999999"),
                new TypedRecord.Numeral("-0"),
                time,
                Instant.EPOCH.minusNanos(1),
                Instant.parse("+10000-01-01T00:00:00Z"),
                LocalDateTime.ofInstant(time, ZoneOffset.UTC),
                LocalDate.of(2024, 3, 4),
                LocalDate.of(0, 12, 31),
                Arrays.asList(time, null, 0.5),
                new TypedRecord().add("a", "😀").add("a", 2L),
                new TypedRecord.EmbeddedJson(" {\"a\": 1.50}"),
                new TypedRecord.EmbeddedJson("null"));
        for (Type type : Type.SCALARS) {
            for (Column column : List.of(Column.of("v", type), nested("v", type, "v", "a"))) {
                for (Schema schema : List.of(
                        Schema.of(List.of(column)),
                        new Schema(List.of(column), ZoneId.of("Europe/London"), Set.of()),
                        new Schema(List.of(column), ZoneOffset.UTC, Set.of("1", "NA")))) {
                    RowDecoder decoder = new RowDecoder(schema);
                    for (Object value : values) {
                        TypedRecord record = new TypedRecord().add("V", value);
                        assertThat(read(decoder, record))
                                .as("%s as %s", value, column)
                                .isEqualTo(read(decoder, JsonRecord.of(record.text())));
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            LONG      | "42"                           | 42
            LONG      | 42.0                           | 42
            LONG      | 4.2e1                          | 42
            LONG      | 9007199254740993               | 9007199254740993
            LONG      | -9223372036854775808           | -9223372036854775808
            STRING    | 42                             | "42"
            STRING    | 1.10                           | "1.10"
            STRING    | [1, true]                      | "[1,true]"
            DECIMAL   | -0.10                          | -0.10
            DECIMAL   | 12345678901234567890.123456789 | 12345678901234567890.123456789
            DECIMAL   | "1e3"                          | 1000
            DOUBLE    | 3                              | 3.0
            DOUBLE    | 0                              | 0.0
            DOUBLE    | -Infinity                      | "-Infinity"
            BOOLEAN   | 1                              | true
            BOOLEAN   | "False"                        | false
            TIMESTAMP | -1                             | "1969-12-31T23:59:59.999Z"
            TIMESTAMP | 0                              | "1970-01-01T00:00:00Z"
            TIMESTAMP | "94694400000"                  | "1973-01-01T00:00:00Z"
            TIMESTAMP | 1700000000000.5                | "2023-11-14T22:13:20.000500Z"
            TIMESTAMP | "25/03/2024 10:00"             | "2024-03-25T10:00:00Z"
            DATE      | 18460                          | "2020-07-17"
            DATE      | 20200717                       | "2020-07-17"
            JSON      | {"a": [1.10, NaN, null]}       | {"a":[1.10,"NaN",null]}
            JSON      | "1"                            | "1"
            JSON      | null                           | null
            """)
    void convertsWhereNothingIsLost(Type type, String given, String expected) {
        assertThat(read(decoder(Column.of("v", type)), "{\"v\":" + given + "}")).isEqualTo("{\"v\":" + expected + "}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            LONG      | 42.5                   | "42.5" has a fraction for a long; declare the column as decimal
            LONG      | 9223372036854775808    | is too large for a long
            LONG      | true                   | is not a long
            LONG      | {"a":1}                | is not a long
            LONG      | "NA"                   | add: nulls: ['NA']
            LONG      | 1e999999999            | TENON_MAX_EXPONENT
            DECIMAL   | 1e-999999999           | TENON_MAX_EXPONENT
            DECIMAL   | "1e99999999999"        | TENON_MAX_EXPONENT
            DECIMAL   | "$5"                   | has a unit
            DOUBLE    | 1e999                  | beyond the range of a double
            DOUBLE    | "1f"                   | is not a double
            BOOLEAN   | 2                      | is not a boolean; correct the value, or declare the column as long
            TIMESTAMP | 1e999999999            | TENON_MAX_EXPONENT
            TIMESTAMP | 1709564700             | between 1970 and 1973; if it is in seconds, declare the column as timestamp(seconds)
            TIMESTAMP | "1709564700.25"        | timestamp(seconds)
            TIMESTAMP | 1                      | timestamp(millis)
            TIMESTAMP | 94694399999            | timestamp(millis)
            TIMESTAMP | 45717.5                | a spreadsheet's day number
            TIMESTAMP | 20240304               | format: yyyyMMdd
            TIMESTAMP | 1709564700000000       | timestamp(micros)
            TIMESTAMP | 1709564700000000000    | timestamp(nanos)
            TIMESTAMP | "03/04/2024 10:00"     | format: "dd/MM/yyyy HH:mm"}, or "MM/dd/yyyy HH:mm"
            TIMESTAMP | "0000-00-00 00:00:00"  | is a zero date
            DATE      | "2024-03-04T10:00:00Z" | has a time of day
            DATE      | "45355"                | a spreadsheet's day number
            """)
    void rejectsWithTheColumnAndTheFix(Type type, String given, String reason) {
        assertThat(read(decoder(Column.of("v", type)), "{\"v\":" + given + "}"))
                .startsWith("column v: ")
                .contains(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''             | the record is empty
            [{"v":1}]      | is an array
            null           | is null
            {"v":1} x      | more text after
            {"v":1}{"v":2} | more text after
            {"v":1         | ends before the object does
            {"v":1 2}      | not valid JSON near byte
            {"v":1,}       | remove the comma before the closing bracket
            {"x":[1,]}     | remove the comma before the closing bracket
            // orders      | remove comments
            """)
    void aBadRecordDoesNotSpoilTheNext(String record, String reason) {
        RowDecoder decoder = decoder(Column.of("v", Type.LONG));
        assertThat(read(decoder, record)).contains(reason);
        assertThat(read(decoder, "\ufeff {\"v\":7}\r\n")).isEqualTo("{\"v\":7}");
    }

    @Test
    void anExactNameWinsInEitherOrder() {
        RowDecoder decoder = decoder(Column.of("id", Type.LONG), nested("city", Type.STRING, "home", "city"));
        assertThat(read(decoder, "{\"ID\":1,\"Home\":{\"CITY\":\"a\"}}")).isEqualTo("{\"id\":1,\"city\":\"a\"}");
        assertThat(read(decoder, "{\"ID\":\"x\",\"id\":2,\"HOME\":{\"city\":\"a\"},\"home\":{}}"))
                .isEqualTo("{\"id\":2,\"city\":null}");
        assertThat(read(decoder, "{\"id\":2,\"ID\":\"x\",\"other\":{\"id\":3},\"home\":5}"))
                .isEqualTo("{\"id\":2,\"city\":null}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"orderId":1,"Ship-To":{"zip code":"a"}}      | {"order_id":1,"zip":"a","id":null,"_id":null}
            {"orderId":"x","ORDER_ID":2,"order id":"x"}   | {"order_id":2,"zip":null,"id":null,"_id":null}
            {"orderId":1,"order-id":2,"order_id":null}    | {"order_id":null,"zip":null,"id":null,"_id":null}
            {"_id":1}                                     | {"order_id":null,"zip":null,"id":null,"_id":1}
            {"ID":1}                                      | {"order_id":null,"zip":null,"id":1,"_id":null}
            {"ship_to":null}                              | {"order_id":null,"zip":null,"id":null,"_id":null}
            {"orderId":1,"order-id":2}                    | "order-id" is the second field that could be order_id
            {"order":1,"ship_to":{"city":"a"}}            | none of the declared columns (order_id, ship_to.zip_code, id, _id), but has order, ship_to;
            {}                                            | none of the declared columns
            """)
    void aFieldMayDifferInSeparatorsButSomeColumnMustBeThere(String record, String expected) {
        RowDecoder decoder = decoder(
                Column.of("order_id", Type.LONG),
                nested("zip", Type.STRING, "ship_to", "zip_code"),
                Column.of("id", Type.LONG),
                Column.of("_id", Type.LONG));
        assertThat(read(decoder, record)).contains(expected);
    }

    @Test
    void anAttributeDoesNotHideThatNoFieldFits() {
        Column time = column("at", Type.LONG, new Column.Attribute("timestamp"));
        Column optional = new Column("v", Type.LONG, new Column.Field(List.of("v")), ChronoUnit.MILLIS, null, true);

        assertThat(read(decoder(time, Column.of("v", Type.LONG)), "{\"w\":1}")).contains("none of the declared");
        assertThat(read(decoder(time, Column.of("v", Type.LONG)), "{}")).isEqualTo("{\"at\":1000,\"v\":null}");
        assertThat(read(decoder(time, optional), "{\"w\":1}")).isEqualTo("{\"at\":1000,\"v\":null}");
        assertThat(read(decoder(time), "{\"w\":1}")).isEqualTo("{\"at\":1000}");
    }

    @Test
    void severalColumnsMayReadOneField() {
        RowDecoder decoder = decoder(
                Column.of("a", Type.JSON), nested("n", Type.LONG, "a", "b"), nested("s", Type.STRING, "a", "b"));
        assertThat(read(decoder, "{\"a\":{\"b\":1}}")).isEqualTo("{\"a\":{\"b\":1},\"n\":1,\"s\":\"1\"}");
    }

    @Test
    void appliesTheSettingsOfTheSchemaAndItsColumns() {
        RowDecoder decoder = new RowDecoder(new Schema(
                List.of(
                        new Column(
                                "a",
                                Type.TIMESTAMP,
                                new Column.Field(List.of("a")),
                                ChronoUnit.MILLIS,
                                "dd/MM/yyyy HH:mm"),
                        new Column("b", Type.TIMESTAMP, new Column.Field(List.of("b")), ChronoUnit.SECONDS, null),
                        column("c", Type.TIMESTAMP, new Column.Attribute("timestamp")),
                        Column.of("d", Type.LONG)),
                ZoneId.of("Europe/Paris"),
                Set.of("-999")));
        assertThat(read(decoder, "{\"a\":\"03/04/2024 12:00\",\"b\":2,\"d\":-999}"))
                .isEqualTo(
                        "{\"a\":\"2024-04-03T10:00:00Z\",\"b\":\"1970-01-01T00:00:02Z\",\"c\":\"1970-01-01T00:00:01Z\",\"d\":null}");
        assertThat(read(decoder, "{\"a\":\"31/02/2024 12:00\"}")).contains("in the format dd/MM/yyyy HH:mm");
    }

    private record SixOverFirst(Type type, String sql, String signature) implements Expr {
        @Override
        public Object evaluate(Object[] row, Failures failures) {
            if (row[0].equals(0L)) {
                failures.add();
                return null;
            }
            return 6 / (Long) row[0];
        }
    }

    @Test
    void computesColumns() {
        RowDecoder decoder = decoder(
                Column.of("a", Type.LONG),
                column("b", Type.STRING, new Column.Computed(new SixOverFirst(Type.LONG, "", ""))));
        assertThat(read(decoder, "{\"a\":2,\"b\":9}")).isEqualTo("{\"a\":2,\"b\":\"3\"}");
        assertThat(read(decoder, "{\"a\":0}")).isEqualTo("{\"a\":0,\"b\":null}");
    }

    @Test
    void limitsAreSetByVariables() {
        RecordLimits limits = RecordLimits.from(Map.of(RecordLimits.JSON_DEPTH, "3", RecordLimits.DIGITS, "25"));
        RowDecoder decoder = new RowDecoder(Schema.of(List.of(Column.of("v", Type.DECIMAL))), limits);
        assertThat(read(decoder, "{\"x\":[[1]],\"v\":null}")).isEqualTo("{\"v\":null}");
        assertThat(read(decoder, "{\"x\":[[[1]]]}")).contains(RecordLimits.JSON_DEPTH);
        assertThat(read(decoder, "{\"v\":" + "1".repeat(26) + "}")).contains(RecordLimits.DIGITS);
        assertThat(read(decoder, "{\"v\":\"" + "1".repeat(26) + "\"}")).contains(RecordLimits.DIGITS);
        assertThatThrownBy(() -> RecordLimits.from(Map.of(RecordLimits.DIGITS, "many")))
                .hasMessageStartingWith("TENON_MAX_DIGITS is \"many\"");
    }

    @Test
    void damagedRecordsAreReadAsAFreshDecoderReadsThem() {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        Column[] columns = Type.SCALARS.stream()
                .map(type -> Column.of(type.label().substring(0, 2), type))
                .toArray(Column[]::new);
        String clean =
                "{\"st\":\"é\",\"lo\":12,\"do\":1.5e3,\"de\":\"2.50\",\"bo\":true,\"ti\":\"2024-03-04T10:00:00.5+01:00\",\"da\":\"25/03/2024\",\"js\":[{}]}";
        String alphabet = "{}[]\",:\\-+.e019/ TZ";
        RowDecoder standing = decoder(columns);
        for (int i = 0; i < 3000; i++) {
            StringBuilder record = new StringBuilder(clean);
            int at = random.nextInt(clean.length());
            record.replace(
                    at, at + random.nextInt(3), String.valueOf(alphabet.charAt(random.nextInt(alphabet.length()))));
            assertThat(read(standing, record.toString()))
                    .as("seed %s: %s", seed, record)
                    .isEqualTo(read(decoder(columns), record.toString()));
        }
    }
}
