package dev.tenon.engine.encode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.value.Type;
import java.math.BigDecimal;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class OutputRowTest {
    private static String json(Type type, Object value) {
        String row = new String(
                new OutputRow(new OutputSchema(List.of("v"), List.of(type)), new Object[] {value}).json(), UTF_8);
        return row.substring("{\"v\":".length(), row.length() - 1);
    }

    @Test
    void writesEachType() {
        assertThat(json(Type.STRING, null)).isEqualTo("null");
        assertThat(json(Type.STRING, "a\"\\\n\u0001é😀\ud800z")).isEqualTo("\"a\\\"\\\\\\n\\u0001é😀\\ud800z\"");
        assertThat(json(Type.STRING, "é\n".repeat(999))).isEqualTo('"' + "é\\n".repeat(999) + '"');
        assertThat(json(Type.LONG, Long.MIN_VALUE)).isEqualTo("-9223372036854775808");
        assertThat(json(Type.LONG, Long.MAX_VALUE)).isEqualTo("9223372036854775807");
        assertThat(json(Type.DOUBLE, 0.5)).isEqualTo("0.5");
        assertThat(json(Type.DOUBLE, Double.NaN)).isEqualTo("\"NaN\"");
        assertThat(json(Type.BOOLEAN, true)).isEqualTo("true");
        assertThat(json(Type.TIMESTAMP, -1L)).isEqualTo("\"1969-12-31T23:59:59.999999Z\"");
        assertThat(json(Type.DATE, 18_460L)).isEqualTo("\"2020-07-17\"");
        assertThat(json(Type.JSON, "{\"a\":[1]}")).isEqualTo("{\"a\":[1]}");
    }

    @Test
    void aDecimalKeepsItsDigits() {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        for (int i = 0; i < 5000; i++) {
            BigDecimal number = BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(-3, 25));
            assertThat(json(Type.DECIMAL, number)).as("seed %s", seed).isEqualTo(number.toPlainString());
        }
    }

    @Test
    void aStringsSizeIsThatOfItsEscapes() {
        for (String text : List.of("a\"\n\u0001é€", "😀", "\ud800", "\udc00\ud800z", "\ud800😀\udc00")) {
            int written = json(Type.STRING, text).getBytes(UTF_8).length - "\"\"".length();
            assertThat(JsonBuffer.escapedBytes(text)).isEqualTo(written);
        }
    }

    @Test
    void reportsALateRow() {
        assertThat(SideRows.late("orders", "f:2", "{}".getBytes(UTF_8), 0).json())
                .asString(UTF_8)
                .isEqualTo("{\"source\":\"orders\",\"id\":\"f:2\",\"row\":{},\"watermark\":\"1970-01-01T00:00:00Z\"}");
    }

    @Test
    void cutsARejectedRowBetweenCharacters() {
        assertThat(SideRows.rejected("s", "1", "why", "€".repeat(100_000)).json())
                .asString(UTF_8)
                .isEqualTo("{\"source\":\"s\",\"id\":\"1\",\"reason\":\"why\",\"raw\":\"" + "€".repeat(21_333) + "\"}");
    }
}
