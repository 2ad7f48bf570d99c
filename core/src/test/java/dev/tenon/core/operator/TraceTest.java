package dev.tenon.core.operator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TraceTest {
    private static final String IDS = "4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7";

    @ParameterizedTest
    @CsvSource({"00-IDS-01, 00-IDS-01", "00-IDS-82, 00-IDS-82", "cc-IDS-01-what-comes, 00-IDS-01"})
    void aValidOneIsPassedOn(String given, String passed) {
        assertThat(Trace.parse(given.replace("IDS", IDS)).text()).isEqualTo(passed.replace("IDS", IDS));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "00-IDS",
                "ff-IDS-01",
                "00-IDS-01-more",
                "00-IDS-0G",
                "00-IDS-01\r\nx: y",
                "00-00000000000000000000000000000000-00f067aa0ba902b7-01",
                "00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01",
                "00-4BF92F3577B34DA6A3CE929D0E0E4736-00f067aa0ba902b7-01"
            })
    void anyOtherIsIgnored(String given) {
        assertThat(Trace.parse(given.replace("IDS", IDS))).isNull();
    }
}
