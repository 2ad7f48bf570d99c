package dev.tenon.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmark's check must be able to fail. */
class CheckerTest {
    private static final String RIGHT = "{'id':'o-1','amount':12.50,'ts':'2024-03-01T00:00:00.100Z','paid':null}";

    @Test
    void spellingAndOrderOfFieldsDoNotMatterAndSentinelsArePassedOver() {
        assertThat(fault("{'id':'sentinel-3'}", "{'paid':null,'ts':'2024-03-01T00:00:00.1Z','amount':12.5,'id':'o-1'}"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"o-1,o-2", "12.50,12.51", ".100Z,.101Z", "null,\"\"", "paid,due", "2024,then", "},"})
    void anyOtherValueFails(String right, String wrong) {
        assertThat(fault(RIGHT, RIGHT.replace(right, wrong == null ? "" : wrong))
                        .orElseThrow())
                .matches("(a wrong|an unreadable) result: .*");
    }

    @Test
    void aRepeatedResultIsCounted() {
        assertThat(check(RIGHT, RIGHT).repeats()).isOne();
    }

    @Test
    void aMissingResultFails() {
        assertThat(fault()).contains("1 of 1 results are missing");
    }

    private static Optional<String> fault(String... results) {
        return check(results).fault();
    }

    private static Checker check(String... results) {
        Checker checker = new Checker(Stream.of(Fingerprint.EMPTY
                .with("id", "o-1")
                .with("amount", new BigDecimal("12.50"))
                .with("ts", Instant.parse("2024-03-01T00:00:00.100Z"))
                .with("paid", (String) null)));
        Stream.of(results).forEach(json -> checker.check(json.replace('\'', '"').getBytes(UTF_8)));
        return checker;
    }
}
