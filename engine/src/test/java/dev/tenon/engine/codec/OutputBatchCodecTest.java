package dev.tenon.engine.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.value.Type;
import dev.tenon.core.value.Values;
import dev.tenon.core.value.WrittenType;
import dev.tenon.engine.Output;
import dev.tenon.engine.encode.OutputJson;
import dev.tenon.engine.encode.OutputRow;
import dev.tenon.engine.encode.OutputSchema;
import dev.tenon.engine.encode.SideRows;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class OutputBatchCodecTest {
    private static final OutputSchema EVERY_TYPE =
            new OutputSchema(Type.SCALARS.stream().map(Type::label).toList(), Type.SCALARS);

    private static Output result(OutputSchema schema, Object... values) {
        return new Output(Output.Kind.RESULT, 7, OptionalLong.of(5), new OutputRow(schema, values), null, null);
    }

    private static List<String> texts(List<Output> outputs) {
        return outputs.stream()
                .map(output -> output.kind() + output.id() + new String(output.json(), UTF_8))
                .toList();
    }

    @Test
    void eachRowComesBackWithItsOwnColumnsAndTypes() {
        Object[] values = {"é😀\n", 5L, Double.NaN, new BigDecimal("1E+30"), true, 5L, -1L, "{\"a\":[1.50]}"};
        OutputSchema edited = new OutputSchema(List.of("long"), List.of(Type.DATE));
        List<Output> outputs = List.of(
                result(EVERY_TYPE, values),
                Output.report(Output.Kind.REJECTED, 1, SideRows.rejected("s", "1", "why", "{"), null),
                result(EVERY_TYPE, new Object[values.length]),
                result(edited, 5L),
                new Output(Output.Kind.RESULT, 2, OptionalLong.empty(), "{\"old\": 1e3}".getBytes(UTF_8)),
                result(EVERY_TYPE, values));

        List<Output> read = OutputBatchCodec.decode(OutputBatchCodec.encode(outputs));

        assertThat(texts(read)).isEqualTo(texts(outputs));
        assertThat(read.get(5).row().values()).isEqualTo(values);
        assertThat(read.get(3).row().schema().type(0)).isEqualTo(Type.DATE);
    }

    @Test
    void nestedValuesComeBackWithTheirTypes() {
        Type type = WrittenType.parse("array<struct<at: timestamp, prices: map<string, decimal>>>")
                .type();
        OutputSchema schema = new OutputSchema(List.of("v"), List.of(type));
        Object value = Arrays.asList(List.of(5L, Values.map(Map.of("é", new BigDecimal("1.50")))), null);
        List<Output> outputs = List.of(
                result(schema, value),
                result(schema, List.of(List.of(6L, Values.map(Map.of("\ud800", BigDecimal.ONE))))));

        List<Output> read = OutputBatchCodec.decode(OutputBatchCodec.encode(outputs));

        assertThat(texts(read)).isEqualTo(texts(outputs));
        assertThat(read.get(0).row().values()).containsExactly(value);
        assertThat(read.get(0).row().schema().type(0)).isSameAs(type);
    }

    @Test
    void halfOfASurrogatePairIsSentAgainAsItWasSentFirst() {
        OutputSchema text = new OutputSchema(List.of("v"), List.of(Type.STRING));
        List<Output> outputs = List.of(result(text, "a\ud800"), result(text, "😀\udc00"), result(text, "b"));

        assertThat(texts(OutputBatchCodec.decode(OutputBatchCodec.encode(outputs))))
                .isEqualTo(texts(outputs));
    }

    @Test
    void aRowThatWasStoredAsJsonHasTheSameCells() {
        for (String json : List.of("null", "\"=\\b\"", "-1.50", "[true]")) {
            OutputRow typed = result(
                            EVERY_TYPE,
                            "\"x",
                            -5L,
                            Double.NEGATIVE_INFINITY,
                            new BigDecimal("0.10"),
                            false,
                            5L,
                            null,
                            json)
                    .row();
            OutputRow stored = new OutputJson(typed.json()).row();

            for (int column = 0; column < typed.values().length; column++) {
                assertThat(stored.text(column)).isEqualTo(typed.text(column));
                assertThat(stored.json(column)).isEqualTo(typed.json(column));
                assertThat(stored.isString(column)).isEqualTo(typed.isString(column));
                assertThat(stored.isNumber(column)).isEqualTo(typed.isNumber(column));
            }
        }
    }
}
