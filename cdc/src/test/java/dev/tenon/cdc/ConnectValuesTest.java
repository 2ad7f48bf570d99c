package dev.tenon.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

class ConnectValuesTest {
    /** The ids of a snapshot's rows are stored, and were first made with the converter. */
    @Test
    @SuppressWarnings("JavaUtilDate") // Connect's times are of that class
    void aStructIsPrintedAsConnectsConverterPrintsIt() {
        Schema point = SchemaBuilder.struct().field("x", Schema.FLOAT32_SCHEMA).build();
        List<Map.Entry<Schema, Object>> fields = List.of(
                Map.entry(Schema.INT8_SCHEMA, (byte) -1),
                Map.entry(Schema.INT16_SCHEMA, (short) 2),
                Map.entry(Schema.INT64_SCHEMA, Long.MIN_VALUE),
                Map.entry(Schema.FLOAT64_SCHEMA, 1e21),
                Map.entry(Schema.FLOAT64_SCHEMA, Double.NaN),
                Map.entry(Schema.BOOLEAN_SCHEMA, true),
                Map.entry(Schema.STRING_SCHEMA, "é😀\"\b\u001f"),
                Map.entry(Schema.BYTES_SCHEMA, new byte[100]),
                Map.entry(Schema.BYTES_SCHEMA, ByteBuffer.wrap(new byte[] {-1})),
                Map.entry(Decimal.schema(2), new BigDecimal("-1.50")),
                Map.entry(org.apache.kafka.connect.data.Date.SCHEMA, new Date(86_400_000)),
                Map.entry(Time.SCHEMA, new Date(5)),
                Map.entry(Timestamp.SCHEMA, new Date(-5)),
                Map.entry(SchemaBuilder.array(Schema.OPTIONAL_INT32_SCHEMA).build(), Arrays.asList(1, null)),
                Map.entry(
                        SchemaBuilder.map(Schema.STRING_SCHEMA, point).build(),
                        Map.of("k", new Struct(point).put("x", 0.1f))),
                Map.entry(
                        SchemaBuilder.map(Schema.INT16_SCHEMA, Schema.FLOAT64_SCHEMA)
                                .build(),
                        Map.of((short) 3, 0.5)));
        SchemaBuilder schema = SchemaBuilder.struct()
                .field(
                        "absent",
                        SchemaBuilder.int32().optional().defaultValue(7).build());
        IntStream.range(0, fields.size())
                .forEach(i -> schema.field("f" + i, fields.get(i).getKey()));
        Struct row = new Struct(schema.build());
        IntStream.range(0, fields.size())
                .forEach(i -> row.put("f" + i, fields.get(i).getValue()));

        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of("schemas.enable", "false", "replace.null.with.default", "false"), false);
            assertThat(ConnectValues.text(row))
                    .isEqualTo(new String(converter.fromConnectData("", row.schema(), row), UTF_8));
        }
    }
}
